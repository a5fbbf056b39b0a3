import { kindKey, refOf, type KindRef, type KubeObject } from '@reeve/api';
import { explain, rulesForExisting, Screening, servedKinds, type TickScope } from '@reeve/background';
import type { CompiledPolicy } from '@reeve/engine';
import type { Discovery, KubeClient } from '@reeve/kube';
import { isGenerateRule, isTicked, tracksOutputs } from '@reeve/policies';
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
  const selectors = policy.rules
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
  log: Logger;
}

/**
 * Lists the existing objects to which a policy's rules apply, a page at a time. A kind that cannot be listed holds up
 * no other: its error is added to `errors`.
 */
export async function* findTriggers(
  policy: CompiledPolicy,
  { kube, scope, log }: Search,
  errors: unknown[],
): AsyncGenerator<Wanted[]> {
  const metadataOnly = policy.rules
    .filter(isTicked)
    .every(({ reads }) => reads.object.every(([field]) => field === 'metadata'));
  let unevaluated = 0;
  const screening = new Screening(kube, () => unevaluated++);
  const select = async (objects: KubeObject[]): Promise<Wanted[]> => {
    const wanted: Wanted[] = [];
    for (const object of objects) {
      const rules = await rulesForExisting(policy, object, scope, screening);
      if (rules.length > 0) wanted.push({ policy: policy.ref, trigger: refOf(object), rules });
    }
    return wanted;
  };
  for (const kind of await triggerKindsOf(policy, kube.discovery)) {
    try {
      for await (const { items } of kube.pages({ ...kind, namespace: policy.ref.namespace, metadataOnly })) {
        yield await select(items);
      }
    } catch (cause) {
      errors.push(new Error(`cannot list ${kindKey(kind)}: ${explain(cause)}`, { cause }));
    }
  }
  if (unevaluated > 0) log.info({ policy: policy.ref, objects: unevaluated }, 'conditions cannot be evaluated');
}
