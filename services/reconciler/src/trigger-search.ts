import { kindKey, refOf, type KindRef, type KubeObject } from '@reeve/api';
import { explain, rulesForExisting, Screening, snapshotOf, type TickScope } from '@reeve/background';
import type { CompiledPolicy } from '@reeve/engine';
import type { Discovery, KubeClient } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';
import { backgroundRules, isGenerateRule, isTicked, tracksOutputs, type PolicyCache } from '@reeve/policies';
import type { Logger } from '@reeve/runtime';
import type { Wanted } from './request-publisher.ts';

/** The kinds whose outputs tell the reconciler something: what to repair, or which triggers have none yet. */
export async function outputKindsOf(policy: CompiledPolicy, discovery: Discovery): Promise<KindRef[]> {
  const rules = policy.rules.filter(isGenerateRule).filter((rule) => tracksOutputs(rule) || isTicked(rule));
  const served = await Promise.all(
    rules.flatMap(({ action }) => action.outputKinds.map((kind) => servedKinds(discovery, kind))),
  );
  return served.flat();
}

async function triggerKindsOf(policy: CompiledPolicy, discovery: Discovery): Promise<KindRef[]> {
  const selectors = backgroundRules(policy)
    .filter(isTicked)
    .flatMap(({ matcher }) => matcher.kinds.filter(({ subresource }) => subresource === ''));
  const served = (await Promise.all(selectors.map((selector) => servedKinds(discovery, selector)))).flat();
  const listable = served.filter(
    ({ verbs, namespaced }) => verbs.includes('list') && (namespaced || !policy.ref.namespace),
  );
  return [...new Map(listable.map(({ apiVersion, kind }) => [`${apiVersion}/${kind}`, { apiVersion, kind }])).values()];
}

export interface Search {
  kube: KubeClient;
  scope: TickScope;
  policies: PolicyCache;
  policyChanged?: boolean;
  log: Logger;
}

/**
 * Lists the existing objects to which a policy's rules apply, a page at a time. A kind that cannot be listed holds up
 * no other: its error is added to `errors`.
 */
export async function* findTriggers(
  policy: CompiledPolicy,
  { kube, scope, policies, policyChanged, log }: Search,
  errors: unknown[],
): AsyncGenerator<Wanted[]> {
  let unevaluated = 0;
  const screening = new Screening(kube, policies.exceptions, () => unevaluated++);
  const pass = { ...scope, screening, policyChanged };
  const metadataOnly = backgroundRules(policy)
    .filter(isTicked)
    .every(
      (rule) => rule.reads.object.every(([field]) => field === 'metadata') && !screening.hasExceptions(policy, rule),
    );
  const select = async (objects: KubeObject[], at: number): Promise<Wanted[]> => {
    const wanted: Wanted[] = [];
    for (const object of objects) {
      const rules = await rulesForExisting(policy, object, pass);
      if (rules.length === 0) continue;
      const trigger = snapshotOf(policy, rules, object);
      wanted.push({
        policy: policy.ref,
        trigger: refOf(object),
        rules,
        listed: trigger && { at, trigger, under: policy },
      });
    }
    return wanted;
  };
  for (const kind of await triggerKindsOf(policy, kube.discovery)) {
    const listedAt = Date.now();
    try {
      for await (const { items } of kube.pages({ ...kind, namespace: policy.ref.namespace, metadataOnly })) {
        yield await select(items, listedAt);
      }
    } catch (cause) {
      errors.push(new Error(`cannot list ${kindKey(kind)}: ${explain(cause)}`, { cause }));
    }
  }
  if (unevaluated > 0) log.info({ policy: policy.ref, objects: unevaluated }, 'conditions cannot be evaluated');
}
