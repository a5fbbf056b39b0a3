import { kindKey, refOf, type KindRef } from '@reeve/api';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import type { ApiResource, Discovery, KubeClient, Page } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';
import { backgroundRules, isGenerateRule, isTicked, tracksOutputs, type PolicyCache } from '@reeve/policies';
import { explain } from '../write-errors.ts';
import { rulesForExisting, type Pass, type TickScope } from './existing.ts';
import { findInheritance } from './inheritance.ts';
import { Screening } from './screening.ts';
import { snapshotOf } from './snapshot.ts';
import type { Wanted } from './state-request.ts';

/** The kinds whose outputs tell the reconciler something: what to repair, or which triggers have none yet. */
export async function outputKindsOf(policy: CompiledPolicy, discovery: Discovery): Promise<ApiResource[]> {
  const rules = policy.rules.filter(isGenerateRule).filter((rule) => tracksOutputs(rule) || isTicked(rule));
  const served = await Promise.all(
    rules.flatMap(({ action }) => action.outputKinds.map((kind) => servedKinds(discovery, kind))),
  );
  return served.flat();
}

/** The kinds of stored objects that these rules of the policy can match. */
export async function listableKinds(
  policy: CompiledPolicy,
  rules: readonly Rule[],
  discovery: Discovery,
): Promise<KindRef[]> {
  const selectors = rules.flatMap(({ matcher }) => matcher.kinds.filter(({ subresource }) => subresource === ''));
  const served = (await Promise.all(selectors.map((selector) => servedKinds(discovery, selector)))).flat();
  const listable = served.filter(
    ({ verbs, namespaced }) => verbs.includes('list') && (namespaced || !policy.ref.namespace),
  );
  return [...new Map(listable.map(({ apiVersion, kind }) => [`${apiVersion}/${kind}`, { apiVersion, kind }])).values()];
}

export class UnlistedKindError extends Error {
  readonly kind: string;

  constructor(kind: string, cause: unknown) {
    super(`cannot list ${kind}: ${explain(cause)}`, { cause });
    this.kind = kind;
  }
}

export interface Search {
  kube: KubeClient;
  scope: TickScope;
  policies: Pick<PolicyCache, 'exceptions'>;
  /** Whether the policy's last change has yet to reach the triggers of a kind, which is given by its `kindKey`. */
  owesChange: (kind: string) => boolean;
  /** Whether to look for outputs that Kyverno has left. A policy's first pass must. */
  takesOver: boolean;
  /** Hears for how many objects conditions could not be evaluated, if for any. */
  onUnevaluated: (count: number) => void;
}

/**
 * A test, by name, of whether one more run of a rule in this pass could do anything new. A patch that ignores its trigger
 * needs one run: with Namespaces as both triggers and targets, one for each would be quadratic, and they would all conflict.
 */
export function distinctRuns(rules: readonly Rule[]): (name: string) => boolean {
  const alike = rules.filter(({ action, ignoresTrigger }) => action.type === 'mutateExisting' && ignoresTrigger);
  const ran = new Set<string>();
  return (name) => {
    if (ran.has(name)) return false;
    if (alike.some((rule) => rule.name === name)) ran.add(name);
    return true;
  };
}

/**
 * Lists the existing objects to which a policy's rules apply, a page at a time. A kind that cannot be listed holds up
 * no other: its error is added to `errors`.
 */
export async function* findTriggers(
  policy: CompiledPolicy,
  { kube, scope, policies, owesChange, takesOver, onUnevaluated }: Search,
  errors: unknown[],
): AsyncGenerator<Wanted[]> {
  let unevaluated = 0;
  const screening = new Screening(kube, policies.exceptions, () => unevaluated++);
  const inherits = takesOver ? await findInheritance(policy, kube, errors) : undefined;
  const ticked = backgroundRules(policy).filter(isTicked);
  const metadataOnly = ticked.every(
    (rule) => rule.reads.object.every(([field]) => field === 'metadata') && !screening.hasExceptions(policy, rule),
  );
  const isFirstOrDistinct = distinctRuns(ticked.filter((rule) => !screening.hasExceptions(policy, rule)));
  const select = async ({ items, resourceVersion }: Page, at: number, pass: Pass): Promise<Wanted[]> => {
    const wanted: Wanted[] = [];
    for (const object of items) {
      const rules = (await rulesForExisting(policy, object, pass)).filter(isFirstOrDistinct);
      if (rules.length === 0) continue;
      const trigger = snapshotOf(policy, rules, object);
      wanted.push({
        policy: policy.ref,
        trigger: refOf(object),
        rules,
        listed: trigger && { at, version: resourceVersion, trigger, under: policy },
      });
    }
    return wanted;
  };
  for (const kind of await listableKinds(policy, ticked, kube.discovery)) {
    const listedAt = Date.now();
    const pass = { ...scope, screening, inherits, policyChanged: owesChange(kindKey(kind)) };
    try {
      for await (const page of kube.pages({ ...kind, namespace: policy.ref.namespace, metadataOnly })) {
        yield await select(page, listedAt, pass);
      }
    } catch (cause) {
      errors.push(new UnlistedKindError(kindKey(kind), cause));
    }
  }
  if (unevaluated > 0) onUnevaluated(unevaluated);
}
