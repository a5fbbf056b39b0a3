import { kindKey, type KindRef, type KubeObject } from '@reeve/api';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import { hasStatus, onePerKind, type KubeClient } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';
import { isClassic, isGenerateRule, needsStartTime } from '@reeve/policies';
import { isLabelledFor, labelledForPolicy, ORIGIN_ANNOTATION, TRIGGER_UID_LABEL } from '../outputs/origin.ts';

/** Whether Kyverno has left an output of this rule and trigger, which Reeve has not taken over yet. */
export type Inheritance = (rule: Rule, trigger: KubeObject) => boolean;

/** Where only an evaluation tells what a rule makes, as with any CEL expression, it may be anything that can be created. */
async function kindsToSearch(policy: CompiledPolicy, rules: Rule[], { discovery }: KubeClient): Promise<KindRef[]> {
  const named = rules.filter(isGenerateRule).map(({ action }) => action.outputKinds);
  const served = named.some((kinds) => kinds.length === 0 || !isClassic(policy.ref))
    ? await discovery.select(({ verbs }) => verbs.includes('create') && verbs.includes('list'))
    : (await Promise.all(named.flat().map((kind) => servedKinds(discovery, kind)))).flat();
  return onePerKind(served).map(({ apiVersion, kind }) => ({ apiVersion, kind }));
}

/**
 * Finds the triggers that are older than a synchronised rule and yet are its own, since Kyverno generated for them.
 * Its labels give a trigger's UID alone. A kind that may not be listed holds no output that Reeve could keep in step.
 */
export async function findInheritance(
  policy: CompiledPolicy,
  kube: KubeClient,
  errors: unknown[],
): Promise<Inheritance> {
  const rules = policy.rules.filter(needsStartTime);
  const triggers = new Map(rules.map((rule) => [rule, new Set<string | undefined>()]));
  const query = { namespace: policy.ref.namespace, selector: labelledForPolicy(policy.ref), metadataOnly: true };
  const note = (output: KubeObject): void => {
    const { annotations, labels } = output.metadata;
    if (annotations?.[ORIGIN_ANNOTATION]) return;
    for (const [{ name: rule }, uids] of triggers)
      if (isLabelledFor(output, { policy: policy.ref, rule })) uids.add(labels?.[TRIGGER_UID_LABEL]);
  };
  for (const kind of await kindsToSearch(policy, rules, kube)) {
    try {
      for await (const { items } of kube.pages({ ...kind, ...query })) items.forEach(note);
    } catch (cause) {
      if (!hasStatus(cause, 403, 404))
        errors.push(new Error(`cannot search ${kindKey(kind)} for Kyverno's outputs`, { cause }));
    }
  }
  return (rule, { metadata }) => triggers.get(rule)?.has(metadata.uid) ?? false;
}
