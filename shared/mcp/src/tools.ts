import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { checkQuestion, explainQuestion, queryQuestion, remediationQuestion, type AnswersClient } from '@reeve/answers';
import * as z from 'zod';
import { checkResult, constraintResult, remediationResult, stepResult } from './results.ts';

const annotations = { readOnlyHint: true, openWorldHint: false };

/** Structured content must be an object, so a list is given there under a name. */
function resultOf(value: Record<string, unknown>, asText: unknown = value): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(asText) }], structuredContent: value };
}

/** The SDK turns what a tool throws into a result that is marked as an error. */
export function addTools(server: McpServer, client: AnswersClient): void {
  const { namespace, workload, labels, type, severity } = queryQuestion.shape;
  server.registerTool(
    'reeve_query',
    {
      description:
        'List what constrains the workloads of a namespace, worst first: admission policies, quotas, limits, network and mesh policies.',
      inputSchema: {
        namespace,
        workload_name: workload,
        workload_labels: labels,
        constraint_type: type,
        severity,
        include_remediation: z.boolean().describe('Whether each constraint comes with its steps').optional(),
      },
      annotations,
    },
    async ({ workload_name, workload_labels, constraint_type, include_remediation = false, ...question }) => {
      const answer = await client.query({
        ...question,
        workload: workload_name,
        labels: workload_labels,
        type: constraint_type,
      });
      const constraints = answer.constraints.map((each) => constraintResult(each, include_remediation));
      return resultOf({ namespace: answer.namespace, constraints, total: answer.total });
    },
  );
  server.registerTool(
    'reeve_explain',
    {
      description:
        'Say which constraint caused an error, or is holding up a workload. Give the error as it was printed, the workload, or both. Low confidence means that the constraints are only candidates.',
      inputSchema: { namespace, error_message: explainQuestion.shape.errorMessage, workload_name: workload },
      annotations,
    },
    async ({ error_message, workload_name, ...question }) => {
      const answer = await client.explain({ ...question, errorMessage: error_message, workload: workload_name });
      return resultOf({
        explanation: answer.explanation,
        confidence: answer.confidence,
        basis: answer.basis,
        matching_constraints: answer.matchingConstraints.map((each) => constraintResult(each)),
        remediation_steps: answer.remediationSteps.map(stepResult),
      });
    },
  );
  server.registerTool(
    'reeve_check',
    {
      description:
        'Evaluate a manifest as admission would, without applying it: what refuses it and where, what changes it, and whether it fits the quotas. A refused object may come with a JSON Patch that was proved to help. The verdict "unknown" means that something could not be evaluated and may still refuse it.',
      inputSchema: { manifest: checkQuestion.shape.manifest, namespace: checkQuestion.shape.namespace },
      annotations,
    },
    async (question) => resultOf(checkResult(await client.check({ ...question, propose: true }))),
  );
  server.registerTool(
    'reeve_list_namespaces',
    {
      description: 'List the namespaces that you may ask about, with how many constraints apply in each.',
      annotations,
    },
    async () => {
      const namespaces = (await client.status()).namespaceSummaries.map((each) => ({
        namespace: each.namespace,
        total: each.total,
        critical_count: each.criticalCount,
        warning_count: each.warningCount,
        info_count: each.infoCount,
        top_constraint: each.topConstraint,
      }));
      return resultOf({ namespaces }, namespaces);
    },
  );
  server.registerTool(
    'reeve_remediation',
    {
      description:
        'Give the steps for getting past one constraint, with a proved patch for the workloads that it refuses, where one is found.',
      inputSchema: { namespace, constraint_name: remediationQuestion.shape.name, workload_name: workload },
      annotations,
    },
    async ({ constraint_name: name, workload_name, ...question }) =>
      resultOf(remediationResult(await client.remediation({ ...question, name, workload: workload_name }))),
  );
}
