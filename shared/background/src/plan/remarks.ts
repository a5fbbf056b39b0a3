import { refOf, splitApiVersion, type KubeObject, type ObjectRef } from '@reeve/api';
import type { CompiledPolicy, Generated, Mutated, RuleResult } from '@reeve/engine';
import { isClassic } from '@reeve/policies';

/** What a rule has to say for a report, provided that its writes succeed. */
export interface Remark extends Omit<RuleResult, 'policy' | 'rule'> {
  /** The trigger, if left out. */
  subject?: ObjectRef & { uid?: string };
}

/** As Kyverno's reports name an object. */
function describe({ apiVersion, kind, namespace, name }: ObjectRef): string {
  const { group, version } = splitApiVersion(apiVersion);
  return `${group}/${version}, Kind=${kind} Name=${name}${namespace ? ` Namespace=${namespace}` : ''}`;
}

export function remarksOnGenerated({ desired, properties }: Generated, policy: CompiledPolicy['ref']): Remark[] {
  const outputs = desired.map(({ object }) => describe(refOf(object))).join('; ');
  const message = isClassic(policy) ? '' : 'policy evaluated successfully';
  return [
    { status: 'pass', message, properties: { ...properties, ...(outputs && { 'generated-resources': outputs }) } },
  ];
}

const subjectOf = (object: KubeObject): Remark['subject'] => ({ ...refOf(object), uid: object.metadata.uid });

/** A MutatingPolicy reports on each target. A classic rule reports on its trigger, and names its first target there. */
export function remarksOnMutated({ targets: [first], verdicts }: Mutated): Remark[] {
  if (verdicts) return verdicts.map(({ target, ...verdict }) => ({ ...verdict, subject: subjectOf(target) }));
  if (!first) return [{ status: 'skip', message: 'no patches applied' }];
  const { kind, namespace, name } = first.ref;
  const message = `mutated ${kind}/${name}${namespace ? ` in namespace ${namespace}` : ''}`;
  return [{ status: 'pass', message, properties: { 'patched-target': describe(first.ref) } }];
}
