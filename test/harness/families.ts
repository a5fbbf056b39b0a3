import type { KubeObject, ObjectRef } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { CONFIG_MAP, namespace } from './objects.ts';
import { applyPolicy, clusterPolicy, labelledFor } from './policies.ts';
import type { Stack } from './stack.ts';

/** A generate policy for the objects labelled `trigger=LABEL`, in terms that both families have. */
export interface Generation {
  /** The policy's name, unless given. */
  label?: string;
  triggerKind?: 'ConfigMap' | 'Namespace';
  operations?: string[];
  synchronize?: boolean;
  existing?: boolean;
  /** Each is by default the ConfigMap `TRIGGER-out`, in or beside the trigger. An empty namespace is none. */
  outputs?: (Partial<ObjectRef> & JsonObject)[];
  /** One source by name, or those with some labels. Copies go in or beside the trigger, and keep their names. */
  copies?: { kind: 'ConfigMap' | 'Secret'; namespace: string; name?: string; labels?: Record<string, string> };
  /** A label that a trigger must have the value `true` for. It is a condition, and no part of the match. */
  condition?: string;
  /** A ConfigMap that `Family.setting` reads. */
  settings?: { namespace: string; name: string };
}

export interface Family {
  family: 'classic' | 'cel';
  policy(name: string, generation: Generation): KubeObject;
  /** A placeholder for a field of the trigger. */
  field(path: string): string;
  setting(key: string): string;
}

const homeField = ({ triggerKind }: Generation): string =>
  triggerKind === 'Namespace' ? 'metadata.name' : 'metadata.namespace';

function outputsOf(generation: Generation, { field }: Family) {
  const { copies, outputs = copies ? [] : [{ data: { value: field('data.value') } }] } = generation;
  const defaults = { ...CONFIG_MAP, namespace: field(homeField(generation)), name: `${field('metadata.name')}-out` };
  return outputs.map((output) => {
    const { apiVersion, kind, namespace, name, ...content } = { ...defaults, ...output };
    return { apiVersion, kind, place: { namespace: namespace || undefined, name }, content };
  });
}

export const CLASSIC: Family = {
  family: 'classic',
  field: (path) => `{{ request.object.${path} }}`,
  setting: (key) => `{{ settings.data.${key} }}`,
  policy(name, generation) {
    const { label = name, triggerKind, operations, synchronize, existing, copies, settings, condition } = generation;
    const patterns: JsonObject[] = outputsOf(generation, CLASSIC).map(({ place, content, ...kind }) => ({
      ...kind,
      ...place,
      data: content,
    }));
    if (copies) {
      const { kind, namespace: from, name: source, labels } = copies;
      const copying = source
        ? { apiVersion: 'v1', kind, name: source, clone: { namespace: from, name: source } }
        : { cloneList: { namespace: from, kinds: [`v1/${kind}`], selector: { matchLabels: labels } } };
      patterns.push({
        ...copying,
        namespace: CLASSIC.field(homeField(generation)),
        orphanDownstreamOnPolicyDelete: false,
      });
    }
    const rules = patterns.map((pattern) => ({
      match: labelledFor(label, triggerKind, operations),
      preconditions: condition && {
        all: [{ key: CLASSIC.field(`metadata.labels.${condition}`), operator: 'Equals', value: 'true' }],
      },
      context: settings && [{ name: 'settings', configMap: settings }],
      generate: { ...pattern, synchronize, generateExisting: existing },
    }));
    return clusterPolicy(name, rules);
  },
};

function copyExpression(
  generation: Generation,
  { kind, namespace: from, name, labels }: NonNullable<Generation['copies']>,
) {
  const collection = `"v1", "${kind.toLowerCase()}s", "${from}"`;
  const sources = name
    ? `resource.Get(${collection}, "${name}")`
    : `resource.List(${collection}, ${JSON.stringify(labels)})`;
  return { expression: `generator.Apply(object.${homeField(generation)}, [${sources}])` };
}

export const CEL: Family = {
  family: 'cel',
  field: (path) => `(( object.${path} ))`,
  setting: (key) => `(( variables.settings.data.${key} ))`,
  policy(name, generation) {
    const { label = name, triggerKind = 'ConfigMap', operations = ['CREATE', 'UPDATE'], copies, settings } = generation;
    const { condition } = generation;
    const resources = [`${triggerKind.toLowerCase()}s`];
    const templates = outputsOf(generation, CEL).map(({ place, content, ...kind }) => ({
      template: { interpolate: 'cel', value: JSON.stringify({ ...kind, metadata: place, ...content }) },
    }));
    const lookup = settings && `resource.Get("v1", "configmaps", "${settings.namespace}", "${settings.name}")`;
    return {
      apiVersion: 'policies.kyverno.io/v1',
      kind: 'GeneratingPolicy',
      metadata: { name },
      spec: {
        evaluation: {
          synchronize: { enabled: generation.synchronize ?? false },
          generateExisting: { enabled: generation.existing ?? false },
        },
        matchConstraints: {
          resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources, operations }],
          objectSelector: { matchLabels: { trigger: label } },
        },
        matchConditions: condition
          ? [{ name: 'chosen', expression: `object.metadata.labels.${condition} == "true"` }]
          : [],
        variables: lookup ? [{ name: 'settings', expression: lookup }] : [],
        generate: [...templates, ...(copies ? [copyExpression(generation, copies)] : [])],
      },
    };
  },
};

export const FAMILIES = [CLASSIC, CEL];

export const refIn = ({ family }: Family, name: string): PolicyRef => ({
  kind: family === 'classic' ? 'ClusterPolicy' : 'GeneratingPolicy',
  name,
});

/** A policy that is Ready, and a namespace of the same name for its triggers. */
export async function setUpIn(stack: Stack, family: Family, name: string, generation: Generation) {
  const policy = family.policy(name, generation);
  await stack.kube.apply(namespace(name), 'test');
  await applyPolicy(stack, policy);
  return { policy, ref: refIn(family, name) };
}
