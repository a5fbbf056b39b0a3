import { kindKey } from '@reeve/api';
import type { DeleteAction, KindSelector, Rule } from '@reeve/engine';
import type { Access, ApiResource, Discovery } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';
import { hasWildcard } from '@reeve/wildcard';

export interface ListedKind {
  /** As the policy has it: a kind, or a plural. */
  name: string;
  served: ApiResource[];
  /** Why there is nothing to list, if there is not. */
  obstacle?: 'wildcard' | 'not served' | 'cluster-wide';
}

async function resolve(selector: KindSelector, confined: boolean, discovery: Discovery): Promise<ListedKind> {
  const name = selector.plural ?? selector.kind;
  if (hasWildcard(name)) return { name, served: [], obstacle: 'wildcard' };
  const deletable = (await servedKinds(discovery, selector)).filter(({ verbs }) => verbs.includes('delete'));
  const served = deletable.filter(({ namespaced }) => namespaced || !confined);
  if (served.length > 0) return { name, served };
  return { name, served, obstacle: deletable.length > 0 ? 'cluster-wide' : 'not served' };
}

/**
 * What each kind that a rule names stands for in this cluster. A wildcard stands for nothing, as in Kyverno, and a
 * policy that is `confined` to a namespace reaches no cluster-wide kind.
 */
export function listedKinds(rule: Rule, confined: boolean, discovery: Discovery): Promise<ListedKind[]> {
  const selectors = rule.matcher.kinds.filter(({ subresource }) => subresource === '');
  return Promise.all(selectors.map((selector) => resolve(selector, confined, discovery)));
}

/** Each kind once, in every version in which it is named. */
export function versionsByKind(kinds: ListedKind[]): [ApiResource, ...ApiResource[]][] {
  const byKind = new Map<string, [ApiResource, ...ApiResource[]]>();
  for (const served of kinds.flatMap((kind) => kind.served)) {
    const versions = byKind.get(kindKey(served));
    if (!versions) byKind.set(kindKey(served), [served]);
    else if (!versions.some(({ version }) => version === served.version)) versions.push(served);
  }
  return [...byKind.values()];
}

/** The names by which a kind is listed and deleted, so that a role can be confined to them. `undefined` stands for all. */
export function namesFor({ action }: Rule<DeleteAction>, served: ApiResource): readonly (string | undefined)[] {
  return action.namesOf?.({ ...served, subresource: '' }) ?? [undefined];
}

/** What a rule needs in order to delete objects of a kind. `namespace` is that of a namespaced policy. */
export function accessesTo(rule: Rule<DeleteAction>, served: ApiResource, namespace: string | undefined): Access[] {
  const { group, plural: resource } = served;
  return namesFor(rule, served).flatMap((name) =>
    ['delete', 'list'].map((verb) => ({ verb, group, resource, namespace, name })),
  );
}

export function describeObstacle({ name, obstacle }: ListedKind): string {
  if (obstacle === 'wildcard') return `${name} selects nothing for deletion: name each kind`;
  if (obstacle === 'cluster-wide') return `Cluster wide resource '${name}' not allowed in namespaced policy`;
  return `the cluster serves no ${name} that can be deleted`;
}
