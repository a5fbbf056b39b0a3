import type { KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';

export const ON = { enabled: true };

/** Constraints that match the creation and update of a core resource. */
export function matching(resource: string, labels?: Record<string, string>): JsonObject {
  const rule = { apiGroups: [''], apiVersions: ['v1'], resources: [resource], operations: ['CREATE', 'UPDATE'] };
  return { resourceRules: [rule], objectSelector: labels && { matchLabels: labels } };
}

/** A policy for `trigger(name, …)`. A namespaced one is in the namespace of its name. */
export function celPolicy(kind: string, name: string, spec: JsonObject): KubeObject {
  const metadata = { name, namespace: kind.startsWith('Namespaced') ? name : undefined };
  const matchConstraints = matching('configmaps', { trigger: name });
  return { apiVersion: 'policies.kyverno.io/v1', kind, metadata, spec: { matchConstraints, ...spec } };
}

/** An entry of `generate` for a ConfigMap with this metadata, whose `value` is an expression's. */
export const template = (place: string, value = 'object.data.value'): JsonObject => ({
  template: {
    interpolate: 'cel',
    value: `{ apiVersion: v1, kind: ConfigMap, metadata: { ${place} }, data: { value: '(( ${value} ))' } }`,
  },
});

/** The metadata of `TRIGGER-out`, in the trigger's namespace. */
export const NEXT_TO_TRIGGER = `name: '(( object.metadata.name ))-out', namespace: '(( object.metadata.namespace ))'`;
