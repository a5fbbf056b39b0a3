import { refOf, type KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { isReady, toStoredPolicy } from '@reeve/policies';
import { CONFIG_MAP, namespace } from './objects.ts';
import type { Stack } from './stack.ts';
import { until } from './until.ts';

export const TRIGGER_NAME = '{{ request.object.metadata.name }}';
export const TRIGGER_NAMESPACE = '{{ request.object.metadata.namespace }}';

/** A `match` for the objects labelled `trigger=POLICY`, so that tests can share a stack. */
export function labelledFor(policy: string, kind = 'ConfigMap', operations?: string[]): JsonObject {
  return { any: [{ resources: { kinds: [kind], operations, selector: { matchLabels: { trigger: policy } } } }] };
}

/** A rule is named `rule-INDEX` and matches `trigger(name, …)`, unless it says otherwise. */
export function clusterPolicy(name: string, rules: JsonObject[], spec?: JsonObject): KubeObject {
  return {
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name },
    spec: {
      ...spec,
      rules: rules.map((rule, index) => ({ name: `rule-${index}`, match: labelledFor(name), ...rule })),
    },
  };
}

/** The same policy as a namespaced one. */
export function confinedTo(namespace: string, policy: KubeObject): KubeObject {
  return { ...policy, kind: 'Policy', metadata: { ...policy.metadata, namespace } };
}

/** A rule that copies a trigger's `value` to the ConfigMap `TRIGGER-out` beside it. `generate` overrides any of that. */
export function copyValue(generate?: JsonObject): JsonObject {
  const data = { data: { value: '{{ request.object.data.value }}' } };
  return { generate: { ...CONFIG_MAP, namespace: TRIGGER_NAMESPACE, name: `${TRIGGER_NAME}-out`, data, ...generate } };
}

/** Creates or replaces the policy, and resolves once that version is Ready. */
export async function applyPolicy({ kube }: Pick<Stack, 'kube'>, policy: KubeObject): Promise<void> {
  await kube.apply(policy, 'test');
  const ready = async () => isReady(toStoredPolicy((await kube.get(refOf(policy)))!));
  await until(`the policy ${policy.metadata.name} to be Ready`, ready, 60_000);
}

/** A ClusterPolicy that is Ready, and a namespace of the same name for its triggers. */
export async function setUpPolicy(stack: Stack, name: string, rules: JsonObject[], spec?: JsonObject) {
  const policy = clusterPolicy(name, rules, spec);
  await stack.kube.apply(namespace(name), 'test');
  await applyPolicy(stack, policy);
  return policy;
}
