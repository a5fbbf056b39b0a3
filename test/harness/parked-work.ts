import { expect } from 'vitest';
import { requestId } from '@reeve/requests';
import { eventually } from './cluster.ts';
import { CONFIG_MAP, configMap, namespace } from './objects.ts';
import { applyPolicy, clusterPolicy, labelledFor } from './policies.ts';
import { failuresOf, requestsOf } from './requests.ts';
import type { Stack } from './stack.ts';

/**
 * Creates a ClusterPolicy and the Namespace `trigger`, whose event is parked at once because its target, the ConfigMap
 * `default/POLICY`, is immutable. Nothing but an operator runs it again within five minutes. Resolves with its id.
 */
export async function parkRequest(stack: Stack, policy: string, trigger = policy): Promise<string> {
  await stack.kube.create({ ...configMap('default', policy, { patched: 'no' }), immutable: true });
  const targets = [{ ...CONFIG_MAP, namespace: 'default', name: policy }];
  const mutate = { targets, patchStrategicMerge: { data: { patched: 'yes' } } };
  await applyPolicy(stack, clusterPolicy(policy, [{ match: labelledFor(policy, 'Namespace', ['CREATE']), mutate }]));
  await stack.kube.create(namespace(trigger, { trigger: policy }));
  await eventually(async () => expect(await failuresOf(stack, policy)).toMatchObject([{ state: 'parked' }]));
  // The failure is listed before the message that failed is acknowledged.
  await eventually(async () => expect(await stack.backlog(requestsOf(policy, 'live'))).toBe(0));
  return requestId(`kpol/${policy}.Namespace/${trigger}`);
}
