import { createHash } from 'node:crypto';
import type { MatchSpec, ResourceFilter, RuleSpec } from '@reeve/api';
import { canonicalJson } from '@reeve/json';
import { compileWildcard } from '@reeve/wildcard';
import { after } from '../evaluation/eventually.ts';
import type { Eventually, Lookups } from '../lookups.ts';
import type { Matcher, Operation, RuleInput } from '../rule.ts';
import { compileFilter, type Filter, type Labels } from './filter.ts';
import { parseKindSelector, selectorsOf } from './kind-selector.ts';

const OPERATIONS: Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];
const CONNECTABLE = ['exec', 'attach', 'portforward', 'proxy'];
const NO_LABELS: Labels = {};

export interface PlacedFilter {
  filter: ResourceFilter;
  /** Its path below `match` or `exclude`. */
  at: (string | number)[];
}

/** The filters of `any` or `all`, or else the older form, in which the block is itself the filter. */
export function filtersOf(spec: MatchSpec | undefined): PlacedFilter[] {
  if (spec === undefined) return [];
  const list = spec.any?.length ? 'any' : 'all';
  return spec[list]?.length ? spec[list].map((filter, i) => ({ filter, at: [list, i] })) : [{ filter: spec, at: [] }];
}

export function kindsOf(spec: MatchSpec | undefined): string[] {
  return filtersOf(spec).flatMap(({ filter }) => filter.resources?.kinds ?? []);
}

/** A filter that is undecided leaves the whole undecided, unless another one settles it. */
export function combine(filters: Filter[], settling: boolean): Filter {
  if (filters.length === 1 && filters[0]) return filters[0];
  return (input, namespaceLabels) => {
    let result: boolean | undefined = !settling;
    for (const filter of filters) {
      const own = filter(input, namespaceLabels);
      if (own === settling) return own;
      if (own === undefined) result = undefined;
    }
    return result;
  };
}

/** The operations on which filters that must all hold can trigger a rule. One that `writes` gets DELETE only by naming it. */
function operationsOf(filters: ResourceFilter[], writes: boolean): Operation[] {
  const named = filters.map(({ resources }) => resources?.operations ?? []).filter((list) => list.length > 0);
  if (named.length > 0) return OPERATIONS.filter((operation) => named.every((list) => list.includes(operation)));
  if (!writes) return OPERATIONS;
  const subresources = filters.flatMap(({ resources }) => resources?.kinds ?? []).map(parseKindSelector);
  const connects = subresources.some(({ subresource }) => CONNECTABLE.some(compileWildcard(subresource)));
  return connects ? ['CREATE', 'UPDATE', 'CONNECT'] : ['CREATE', 'UPDATE'];
}

function compileMatch(
  match: MatchSpec,
  writes: boolean,
): { test: Filter; operations: Operation[]; namespaces?: string[] } {
  const filters = filtersOf(match).map(({ filter }) => filter);
  const alternatives = (match.any?.length ? filters.map((filter) => [filter]) : [filters]).map((group) => {
    const operations = operationsOf(group, writes);
    const namespaces = group.find(({ resources }) => resources?.namespaces?.length)?.resources?.namespaces;
    const inTime: Filter = ({ request }) => operations.includes(request?.operation ?? 'CREATE');
    return {
      operations,
      namespaces,
      test: combine([inTime, ...group.map((filter) => compileFilter(filter, 'match'))], false),
    };
  });
  return {
    test: combine(
      alternatives.map(({ test }) => test),
      true,
    ),
    namespaces: alternatives.every(({ namespaces }) => namespaces)
      ? alternatives.flatMap(({ namespaces = [] }) => namespaces)
      : undefined,
    operations: OPERATIONS.filter((operation) => alternatives.some(({ operations }) => operations.includes(operation))),
  };
}

function compileExclude(exclude: MatchSpec | undefined): Filter {
  const filters = filtersOf(exclude).map(({ filter }) => compileFilter(filter, 'exclude'));
  const excludes = combine(filters, Boolean(exclude?.any?.length) || filters.length === 0);
  return (input, namespaceLabels) => {
    const excluded = excludes(input, namespaceLabels);
    return excluded === undefined ? undefined : !excluded;
  };
}

/** The ways in which a filter depends on who asked. */
export function userFieldsOf(filter: ResourceFilter): ('roles' | 'clusterRoles' | 'subjects')[] {
  return (['roles', 'clusterRoles', 'subjects'] as const).filter((field) => filter[field]?.length);
}

type Selecting = Pick<RuleSpec, 'match' | 'exclude' | 'preconditions' | 'generate' | 'mutate'>;

export function runsInBackground({ generate, mutate }: Selecting): boolean {
  return generate !== undefined || Boolean(mutate?.targets?.length);
}

/** Looks up the Namespace only when the filter's answer depends on it. */
export function settle(filter: Filter, input: RuleInput, lookups: Lookups): Eventually<boolean> {
  return (
    filter(input, input.namespace === '' ? NO_LABELS : undefined) ??
    after(
      lookups.get({ apiVersion: 'v1', kind: 'Namespace', name: input.namespace }),
      (namespace) => filter(input, namespace?.metadata.labels ?? NO_LABELS) === true,
    )
  );
}

const ABOUT_PLACE = new Set(['kinds', 'namespaces', 'namespaceSelector', 'operations']);

/** Leaves out of the match whatever depends on the object, and out of the exclusions each one that does. */
function byPlaceAlone(rule: Selecting): Selecting {
  const { match, exclude } = rule;
  const loosened = ({ resources = {} }: ResourceFilter): ResourceFilter => ({
    resources: {
      kinds: ['*'],
      ...Object.fromEntries(Object.entries(resources).filter(([key]) => ABOUT_PLACE.has(key))),
    },
  });
  const isCertain = (filter: ResourceFilter): boolean =>
    userFieldsOf(filter).length === 0 && Object.keys(filter.resources ?? {}).every((key) => ABOUT_PLACE.has(key));
  const wanted = filtersOf(match).map(({ filter }) => loosened(filter));
  const excluded = filtersOf(exclude).map(({ filter }) => filter);
  const certain = excluded.filter(isCertain);
  const eitherWillDo = exclude?.any?.length ? { any: certain } : undefined;
  return {
    ...rule,
    match: match.any?.length ? { any: wanted } : { all: wanted },
    exclude: certain.length === excluded.length ? exclude : eitherWillDo,
  };
}

/** `home` is the namespace of a namespaced policy. */
export function compileMatcher(rule: Selecting, home: string | undefined): Matcher {
  const { match, exclude, preconditions, generate, mutate } = rule;
  const { test, operations, namespaces } = compileMatch(match, Boolean(generate ?? mutate));
  const decide = combine([test, compileExclude(exclude)], false);
  const kinds = new Set(kindsOf(match));
  const userFields = [...filtersOf(match), ...filtersOf(exclude)].flatMap(({ filter }) => userFieldsOf(filter));
  let fingerprint: string | undefined;
  const matches: Matcher['matches'] = (input, lookups) =>
    (home === undefined || input.namespace === home) && settle(decide, input, lookups);
  return {
    kinds: runsInBackground(rule) ? [...kinds].map(parseKindSelector) : selectorsOf([...kinds]),
    namespaces: home === undefined ? namespaces : [home],
    operations,
    readsUser: userFields.length > 0,
    readsRoles: userFields.some((field) => field !== 'subjects'),
    get fingerprint() {
      return (fingerprint ??= createHash('sha256')
        .update(canonicalJson({ match, exclude, preconditions }))
        .digest('hex')
        .slice(0, 32));
    },
    matches,
    knowing: (known) => (known === 'metadata' ? matches : compileMatcher(byPlaceAlone(rule), home).matches),
  };
}
