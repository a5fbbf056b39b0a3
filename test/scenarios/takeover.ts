import { refOf, type KubeObject } from '@reeve/api';
import type { KubeClient } from '@reeve/kube';
import { expect } from 'vitest';
import { celPolicy, NEXT_TO_TRIGGER, ON, template } from '../harness/cel-policies.ts';
import { eventually, namesOf } from '../harness/cluster.ts';
import { CONFIG_MAP, configMap, namespace, trigger } from '../harness/objects.ts';
import { clusterPolicy, copyValue } from '../harness/policies.ts';

export interface Legacy {
  policy: KubeObject;
  /** The object whose `value` the output follows. */
  origin: KubeObject;
  trigger: KubeObject;
  output: KubeObject;
}

const generating = (name: string, entry: object) =>
  celPolicy('GeneratingPolicy', name, { evaluation: { synchronize: ON }, generate: [entry] });

/** Each synchronises, and none asks for existing triggers. */
const POLICIES = [
  clusterPolicy('classic-data', [copyValue({ synchronize: true })]),
  clusterPolicy('classic-clone', [
    copyValue({ synchronize: true, data: undefined, clone: { namespace: 'default', name: 'classic-clone' } }),
  ]),
  generating('cel-data', template(NEXT_TO_TRIGGER)),
  generating('cel-clone', {
    expression:
      'generator.Apply(object.metadata.namespace, [resource.Get("v1", "configmaps", "default", "cel-clone")])',
  }),
];

/** The labels that Kyverno 1.19 gives an output. A classic rule's do not name the trigger. */
function kyvernoLabels(policy: KubeObject, of: KubeObject, source: KubeObject | undefined): Record<string, string> {
  const { name, namespace, uid } = of.metadata;
  const labels = {
    'policy-name': policy.metadata.name,
    'trigger-group': '',
    'trigger-version': 'v1',
    'trigger-kind': 'ConfigMap',
    'trigger-namespace': namespace,
    'trigger-uid': uid,
    ...(policy.kind === 'ClusterPolicy' ? { 'policy-namespace': '', 'rule-name': 'rule-0' } : { 'trigger-name': name }),
    ...(source && { 'source-uid': source.metadata.uid }),
  };
  const prefixed = Object.entries(labels).map(([key, value]) => [`generate.kyverno.io/${key}`, value]);
  return { 'app.kubernetes.io/managed-by': 'kyverno', ...Object.fromEntries(prefixed) };
}

/** Data and clones of both families, with their outputs, and an older trigger for which Kyverno made none. */
export function leaveAsKyverno(kube: KubeClient): Promise<Legacy[]> {
  const leave = async (policy: KubeObject): Promise<Legacy> => {
    const name = policy.metadata.name!;
    const tag = { 'generate.kyverno.io/clone-source': '' };
    await kube.create(namespace(name));
    const source = name.endsWith('clone')
      ? await kube.create(configMap('default', name, { value: 'first' }, tag))
      : undefined;
    await kube.create(trigger(name, 'older'));
    const made = await kube.create(trigger(name, 'a'));
    const labels = kyvernoLabels(policy, made, source);
    const output = await kube.create(
      configMap(name, name === 'cel-clone' ? name : 'a-out', { value: 'first' }, labels),
    );
    await kube.create(policy);
    return { policy, origin: source ?? made, trigger: made, output };
  };
  return Promise.all(POLICIES.map(leave));
}

function untilHolding(kube: KubeClient, { output }: Legacy, value: string) {
  const metadata = {
    uid: output.metadata.uid,
    annotations: { 'reeve.io/origin': expect.stringContaining('"created":true') },
  };
  return eventually(async () => expect(await kube.get(refOf(output))).toMatchObject({ metadata, data: { value } }));
}

/** Each output keeps its UID, is repaired, and follows its trigger or source. Nothing is backfilled. */
export async function expectTakeover(kube: KubeClient, legacies: Legacy[]): Promise<void> {
  const check = async (legacy: Legacy): Promise<void> => {
    const { output, origin } = legacy;
    await untilHolding(kube, legacy, 'first');
    await kube.mergePatch(refOf(output), { data: { value: 'altered' } });
    await untilHolding(kube, legacy, 'first');
    await kube.mergePatch(refOf(origin), { data: { value: 'second' } });
    await untilHolding(kube, legacy, 'second');
    const present = await kube.list({ ...CONFIG_MAP, namespace: output.metadata.namespace });
    expect(namesOf(present)).toEqual(['a', output.metadata.name, 'kube-root-ca.crt', 'older']);
  };
  await Promise.all(legacies.map(check));
}
