import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { AdmissionRequest } from '@reeve/api';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { createForWarnings, remove } from './cluster.ts';
import { base64, configMap } from './objects.ts';
import type { Stack } from './stack.ts';
import { until } from './until.ts';

const PROBE = 'webhook-probe';

async function serve(allows: (request: AdmissionRequest) => boolean | Promise<boolean>) {
  const terms = { commonName: 'other webhook', lifetimeMs: 3_600_000 };
  const authority = await createAuthority(terms);
  const { certificate: cert, key } = await issueCertificate(authority, { ...terms, ipAddresses: ['127.0.0.1'] });
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as { request: AdmissionRequest };
    const verdict = request.name === PROBE ? { allowed: true, warnings: [PROBE] } : { allowed: await allows(request) };
    outgoing.setHeader('content-type', 'application/json');
    outgoing.end(JSON.stringify({ ...review, response: { uid: request.uid, ...verdict } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, clientConfig: { url, caBundle: base64(authority.certificate) } };
}

/**
 * Someone else's validating webhook on the creation of ConfigMaps in one namespace. It may take its time to answer.
 * Resolves, once the API server calls it, with a function that removes it.
 */
export async function startOtherWebhook(
  stack: Stack,
  namespace: string,
  allows: (request: AdmissionRequest) => boolean | Promise<boolean>,
): Promise<() => Promise<void>> {
  const { server, clientConfig } = await serve(allows);
  const configuration = await stack.kube.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: `other-${namespace}` },
    webhooks: [
      {
        name: 'other.example.com',
        clientConfig,
        rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
      },
    ],
  });
  const probe = () => createForWarnings(stack, configMap(namespace, PROBE), '?dryRun=All');
  await until('the other webhook to be called', async () => (await probe()).length > 0);
  return async () => {
    await remove(stack, configuration);
    server.close().closeAllConnections();
  };
}
