import type { CleanupPolicy, ResourceFilter } from '@reeve/api';
import { jsonEquals } from '@reeve/json';
import { hasWildcard } from '@reeve/wildcard';
import { checkResources } from '../checks/match.ts';
import type { Site } from '../evaluation/site.ts';
import { parseKindSelector, selectsKind } from '../match/kind-selector.ts';
import { compileMatcher, filtersOf, userFieldsOf } from '../match/matcher.ts';
import type { Matcher, RuleInput } from '../rule.ts';
import { isNamespaceKind } from '../variables/built-ins.ts';

type Spec = CleanupPolicy['spec'];
type Filters = Spec['match'];
type Resources = NonNullable<ResourceFilter['resources']>;

const isEmpty = ({ any = [], all = [] }: Filters): boolean => any.length + all.length === 0;

function checkFilters(filters: Filters, namespaced: boolean, site: Site): void {
  if (filters.any?.length && filters.all?.length) site.refuse("Can't specify any and all together");
  for (const { filter, at } of filtersOf(filters)) {
    const own = site.at(...at);
    for (const field of userFieldsOf(filter)) own.at(field).refuse('Forbidden: Usage of user info is forbidden');
    checkResources(filter.resources ?? {}, namespaced, own);
  }
}

export function checkCleanupMatch({ match, exclude }: Spec, namespaced: boolean, site: Site): void {
  checkFilters(match, namespaced, site.at('match'));
  if (!exclude) return;
  checkFilters(exclude, namespaced, site.at('exclude'));
  const isExcluded = (filter: ResourceFilter): boolean => exclude.any?.some((one) => jsonEquals(one, filter)) ?? false;
  if (match.any?.some(isExcluded)) site.refuse('CleanupPolicy is matching an empty set');
}

/** A filter that had nothing but such a field is left holding for every kind. */
function ignoring(fields: (keyof Resources)[], filters: Filters): Filters {
  const lighten = ({ resources }: ResourceFilter): ResourceFilter => {
    if (!resources || !fields.some((field) => resources[field])) return { resources };
    const cleared = Object.fromEntries(fields.map((field) => [field, undefined]));
    return { resources: { ...resources, ...cleared, kinds: resources.kinds?.length ? resources.kinds : ['*'] } };
  };
  return { any: filters.any?.map(lighten), all: filters.all?.map(lighten) };
}

/**
 * As in Kyverno, `operations` count for nothing, an `exclude` with no filter excludes everything, and one with a
 * `namespaceSelector` excludes a Namespace whatever its labels.
 */
export function compileCleanupMatch({ match, exclude }: Spec, home: string | undefined): Matcher {
  const matcherIgnoring = (...fields: (keyof Resources)[]): Matcher =>
    compileMatcher({ match: ignoring(['operations'], match), exclude: exclude && ignoring(fields, exclude) }, home);
  const usual = matcherIgnoring('operations');
  const forNamespaces = matcherIgnoring('operations', 'namespaceSelector');
  const excludesAll = exclude !== undefined && isEmpty(exclude);
  return {
    ...usual,
    kinds: compileMatcher({ match }, home).kinds.filter(({ subresource }) => subresource === ''),
    matches: (input, lookups) =>
      !excludesAll && (isNamespaceKind(input.resource) ? forNamespaces : usual).matches(input, lookups),
  };
}

function exactNames({ resources: { name, names = [] } = {} }: ResourceFilter): string[] | undefined {
  const given = name ? [name] : names;
  return given.length > 0 && !given.some(hasWildcard) ? given : undefined;
}

/** The only names under which `match` can hold for an object of this kind, if it spells them out. */
export function matchedNames({ any = [], all = [] }: Filters, resource: RuleInput['resource']): string[] | undefined {
  if (any.length === 0) return all.map(exactNames).find((names) => names !== undefined);
  const concerns = ({ resources: { kinds = [] } = {} }: ResourceFilter): boolean =>
    kinds.length === 0 || kinds.some((kind) => selectsKind(parseKindSelector(kind), resource));
  const lists = any.filter(concerns).map(exactNames);
  return lists.every((names) => names !== undefined) ? [...new Set(lists.flat())] : undefined;
}
