import assert from 'node:assert/strict';
import type { KubeObject } from '@reeve/api';
import { numbered } from '../harness/objects.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { postAll } from './bare-client.ts';
import { LONG_MS, untilQuiet } from './control-plane.ts';
import type { Target } from './target.ts';

export const NETWORK_POLICY = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
export const DENY_ALL = { podSelector: {}, policyTypes: ['Ingress', 'Egress'] };

/** One synchronised NetworkPolicy, of the policy's name, for each existing trigger. By default those are the bench's namespaces. */
export function defaultDeny(spec = DENY_ALL, triggers = { kinds: ['Namespace'], names: ['bench-*'] }): KubeObject {
  const isNamespace = triggers.kinds.includes('Namespace');
  const generate = {
    ...NETWORK_POLICY,
    generateExisting: true,
    synchronize: true,
    name: isNamespace ? 'default-deny' : '{{ request.object.metadata.name }}',
    namespace: `{{ request.object.metadata.${isNamespace ? 'name' : 'namespace'} }}`,
    data: { spec },
  };
  return {
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name: 'default-deny' },
    spec: { rules: [{ name: 'deny', match: { any: [{ resources: triggers }] }, generate }] },
  };
}

export async function createNamespaces(target: Target, count: number): Promise<string[]> {
  const names = numbered('bench', count);
  await postAll(
    target.file.apiServer,
    names.map((name) => ({ path: '/api/v1/namespaces', body: { metadata: { name } } })),
  );
  await untilQuiet(target);
  return names;
}

/** Triggers that cost the control plane less than namespaces do. Gives the policy for them. */
export async function createConfigMaps(target: Target, count: number): Promise<KubeObject> {
  const homes = await createNamespaces(target, 100);
  const posts = numbered('bench', count).map((name, index) => ({
    path: `/api/v1/namespaces/${homes[index % homes.length]}/configmaps`,
    body: { metadata: { name } },
  }));
  await postAll(target.file.apiServer, posts);
  await untilQuiet(target);
  return defaultDeny(DENY_ALL, { kinds: ['ConfigMap'], names: ['bench-*'] });
}

/** Each result is stored just after its output, and counting those costs the control plane nothing. */
export const resultsOf = async (stack: Stack) =>
  (await stack.bus.session().manager.streams.info('KV_reeve-results')).state;

/** Creates the policy, and resolves with the seconds until it has `count` results. */
export async function timeFanOut(stack: Stack, policy: KubeObject, count: number): Promise<number> {
  const startedAt = performance.now();
  await stack.kube.apply(policy, 'bench');
  await until('every output', async () => (await resultsOf(stack)).messages >= count, LONG_MS);
  return (performance.now() - startedAt) / 1000;
}

/** How many NetworkPolicies there are, all of which must be as the policy says. */
export async function countOutputs({ kube }: Target): Promise<number> {
  let count = 0;
  for await (const { items } of kube.pages(NETWORK_POLICY)) {
    for (const { spec } of items) assert.deepEqual(spec, DENY_ALL);
    count += items.length;
  }
  return count;
}
