import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { KubeObject } from '@reeve/api';
import type { Stack } from './stack.ts';

/** Stands in for Slack and for a webhook, on loopback. `statusOf` decides each answer. */
export async function startReceiver(statusOf: (request) => number | Promise<number> = () => 200) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: await json(incoming), status: 0 };
    requests.push(request);
    request.status = await statusOf(request);
    response.writeHead(request.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** The payloads of one type that the webhook at `/hook` got for a namespace, and did not refuse. */
    payloads: (namespace: string, type = 'reeve.constraint.notification') =>
      requests
        .filter(({ path, body, status }) => path === '/hook' && body.type === type && status < 300)
        .map(({ body }) => body.data)
        .filter(({ workloadNamespace = '' }) => workloadNamespace === namespace),
    close: () => server.close().closeAllConnections(),
  };
}

export function podTemplate(name: string, container = {}, labels = {}) {
  return {
    metadata: { labels: { app: name, ...labels } },
    spec: { containers: [{ name: 'app', image: 'registry.example/app:1', ...container }] },
  };
}

export function deployment(namespace: string, name: string, container = {}, labels = {}): KubeObject {
  const spec = { selector: { matchLabels: { app: name } }, template: podTemplate(name, container, labels) };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace, name }, spec };
}

export function quota(namespace: string, name: string, hard: Record<string, string>): KubeObject {
  return { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { namespace, name }, spec: { hard } };
}

export function networkPolicy(namespace: string, name: string, app?: string): KubeObject {
  const spec = { podSelector: app ? { matchLabels: { app } } : {}, policyTypes: ['Ingress'] };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { namespace, name }, spec };
}

export const reportRef = (namespace: string) => ({
  apiVersion: 'reeve.dev/v1alpha1',
  kind: 'ConstraintReport',
  namespace,
  name: 'constraints',
});

export function eventsIn({ kube }: Stack, namespace: string, reason = 'ConstraintNotification') {
  return kube.list({ apiVersion: 'v1', kind: 'Event', namespace, fields: `reason=${reason}` });
}

/** How often the controllers have failed to create a Pod for this workload. */
export async function refusalsOf(stack: Stack, namespace: string, name: string): Promise<number> {
  const events = await eventsIn(stack, namespace, 'FailedCreate');
  return events
    .filter(({ involvedObject }) => involvedObject.name.startsWith(name))
    .reduce((sum, { count }) => sum + count, 0);
}
