import {
  isClassic,
  pinsImages,
  selectsKind,
  type Candidate,
  type CompiledPolicy,
  type KindSelector,
  type Operation,
  type Rule,
  type RuleInput,
} from '@reeve/engine';
import { compileWildcard, hasWildcard } from '@reeve/wildcard';
import { isBackgroundRule, isSynchronised } from './rule-traits.ts';

/** The part of admission that a rule belongs to. `background` is generate and mutateExisting. */
export type Stage = 'mutate' | 'validate' | 'background';

/** What the index looks at. Without a request, the operation is CREATE. */
export type Lookup = Pick<RuleInput, 'resource' | 'namespace' | 'name' | 'request'>;

const ANY = '*';
/** Kinds and namespaces come from requests, so the answers that are kept must not grow without end. */
const MAX_KEPT_ANSWERS = 20_000;

/** A rule that verifies images may pin them while the object is mutated, and then validates like any other. */
export function stagesOf(rule: Rule): readonly Stage[] {
  const { type } = rule.action;
  if (isBackgroundRule(rule)) return ['background'];
  if (pinsImages(rule)) return ['mutate', 'validate'];
  return type === 'mutate' || type === 'validate' ? [type] : [];
}

function nameOf({ kind, plural = ANY }: KindSelector): string {
  return [kind, plural].find((name) => !hasWildcard(name)) ?? ANY;
}

function placesOf({ ref }: CompiledPolicy, { matcher: { namespaces = [ANY] } }: Rule): readonly string[] {
  if (ref.namespace) return [ref.namespace];
  return namespaces.some(hasWildcard) ? [ANY] : namespaces;
}

const shelfKey = (stage: Stage, name: string, place: string): string => `${stage} ${name} ${place}`;

function shelvesOf(policy: CompiledPolicy): string[] {
  if (!policy.admission || policy.mode !== 'Kubernetes') return [];
  return policy.rules.flatMap((rule) => {
    const names = rule.matcher.kinds.map(nameOf);
    return stagesOf(rule).flatMap((stage) =>
      names.flatMap((name) => placesOf(policy, rule).map((place) => shelfKey(stage, name, place))),
    );
  });
}

/** A synchronised rule also hears of its trigger's deletion, to clean up. */
function hears(rule: Rule, operation: Operation): boolean {
  return rule.matcher.operations.includes(operation) || (operation === 'DELETE' && isSynchronised(rule));
}

function rank({ ref }: CompiledPolicy): string {
  return `${isClassic(ref) ? 0 : 1} ${ref.namespace ?? ''} ${ref.name} ${ref.kind}`;
}

/** Finds the admission rules that may match a request. Adding, removing and finding cost nothing for other policies. */
export class RuleIndex {
  readonly #shelves = new Map<string, Set<CompiledPolicy>>();
  readonly #answers = new Map<string, readonly Candidate[]>();

  add(policy: CompiledPolicy): void {
    for (const key of shelvesOf(policy)) this.#shelves.set(key, (this.#shelves.get(key) ?? new Set()).add(policy));
    this.#answers.clear();
  }

  remove(policy: CompiledPolicy): void {
    for (const key of shelvesOf(policy)) {
      const shelf = this.#shelves.get(key);
      if (shelf?.delete(policy) && shelf.size === 0) this.#shelves.delete(key);
    }
    this.#answers.clear();
  }

  /**
   * Classic policies come before CEL ones, cluster-wide before namespaced, and otherwise by name. The same array is
   * given again until a policy changes, so a caller may key a `WeakMap` by it.
   */
  candidates(stage: Stage, { resource, namespace, name, request }: Lookup): readonly Candidate[] {
    const { group, version, kind, subresource } = resource;
    const place = kind === 'Namespace' && group === '' ? name : namespace;
    const operation = request?.operation ?? 'CREATE';
    const key = `${stage} ${operation} ${group}/${version}/${kind}/${subresource} ${place}`;
    let answer = this.#answers.get(key);
    if (answer) return answer;
    if (this.#answers.size >= MAX_KEPT_ANSWERS) this.#answers.clear();
    const mayMatch = (rule: Rule): boolean =>
      stagesOf(rule).includes(stage) &&
      hears(rule, operation) &&
      rule.matcher.kinds.some((selector) => selectsKind(selector, resource)) &&
      (rule.matcher.namespaces?.some((pattern) => compileWildcard(pattern)(place)) ?? true);
    answer = this.#shelved(stage, resource, place)
      .map((policy) => ({ policy, rules: policy.rules.filter(mayMatch) }))
      .filter(({ rules }) => rules.length > 0);
    this.#answers.set(key, answer);
    return answer;
  }

  #shelved(stage: Stage, { kind, plural }: RuleInput['resource'], place: string): CompiledPolicy[] {
    const keys = [kind, plural, ANY].flatMap((name) => [place, ANY].map((each) => shelfKey(stage, name, each)));
    const policies = new Set(keys.flatMap((key) => [...(this.#shelves.get(key) ?? [])]));
    return [...policies].sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  }
}
