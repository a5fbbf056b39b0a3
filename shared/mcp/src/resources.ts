import { ResourceTemplate, type McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { ErrorCode, McpError, type ReadResourceResult } from '@modelcontextprotocol/sdk/types.js';
import { AnswerError, tallyOf, type AnswersClient } from '@reeve/answers';
import { constraintResult, remediationResult } from './results.ts';

const mimeType = 'application/json';
const RESOURCE_URI = /^reeve:\/\/(?:(health|capabilities)|reports\/([^/]+)|constraints\/([^/]+)\/(.+))$/;

async function reportOf(client: AnswersClient, namespace: string): Promise<object> {
  const { constraints, detailLevel } = await client.query({ namespace });
  const { total: constraintCount, ...counts } = tallyOf(constraints);
  return {
    schemaVersion: '1',
    namespace,
    constraintCount,
    ...counts,
    detailLevel,
    generatedAt: new Date().toISOString(),
    constraints: constraints.map(
      ({ uid, name, constraintType: type, severity, effect, source, remediation, tags }) => ({
        uid,
        name,
        type,
        severity,
        effect,
        source: source.kind,
        remediation: remediationResult(remediation),
        tags,
      }),
    ),
  };
}

/** What the client's user sees at a `reeve://` address. */
export async function readResource(client: AnswersClient, uri: string): Promise<object> {
  const [, topic, reported, namespace, name = ''] = RESOURCE_URI.exec(uri) ?? [];
  if (topic) return client.about(topic === 'health' ? topic : 'capabilities');
  if (reported) return reportOf(client, reported);
  if (!namespace) throw new McpError(ErrorCode.InvalidParams, `there is no resource ${uri}`);
  const wanted = decodeURIComponent(name);
  const found = (await client.query({ namespace })).constraints.find((each) => [each.name, each.uid].includes(wanted));
  if (!found) throw new AnswerError(404, `no constraint of that name applies in ${namespace}`);
  return constraintResult(found);
}

export function addResources(server: McpServer, client: AnswersClient): void {
  const read = async ({ href: uri }: URL): Promise<ReadResourceResult> => ({
    contents: [{ uri, mimeType, text: JSON.stringify(await readResource(client, uri)) }],
  });
  const reports = new ResourceTemplate('reeve://reports/{namespace}', {
    list: async () => ({
      resources: (await client.status()).namespaceSummaries.map(({ namespace }) => ({
        uri: `reeve://reports/${namespace}`,
        name: `Constraints of ${namespace}`,
      })),
    }),
  });
  const constraints = new ResourceTemplate('reeve://constraints/{namespace}/{+name}', { list: undefined });
  server.registerResource('report', reports, { mimeType, description: 'Every constraint of a namespace' }, read);
  server.registerResource('constraint', constraints, { mimeType, description: 'One constraint, by name or uid' }, read);
  server.registerResource('health', 'reeve://health', { mimeType, description: 'How the service is' }, read);
  server.registerResource('capabilities', 'reeve://capabilities', { mimeType, description: 'What it finds' }, read);
}
