import { createHash } from 'node:crypto';
import type { MatchSpec, ResourceFilter, RuleSpec } from '@reeve/api';
import { canonicalJson } from '@reeve/json';
import { compileWildcard } from '@reeve/wildcard';
import { after } from '../evaluation/eventually.ts';
import type { Matcher, Operation } from '../rule.ts';
import { compileFilter, type Filter, type Labels } from './filter.ts';
import { parseKindSelector } from './kind-selector.ts';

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

/** A filter that is undecided leaves the whole undecided, unless another one settles it. */
function combine(filters: Filter[], settling: boolean): Filter {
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

/** The operations on which filters that must all hold can trigger a background rule. */
function operationsOf(filters: ResourceFilter[]): Operation[] {
  const named = filters.map(({ resources }) => resources?.operations ?? []).filter((list) => list.length > 0);
  if (named.length > 0) return OPERATIONS.filter((operation) => named.every((list) => list.includes(operation)));
  const subresources = filters.flatMap(({ resources }) => resources?.kinds ?? []).map(parseKindSelector);
  const connects = subresources.some(({ subresource }) => CONNECTABLE.some(compileWildcard(subresource)));
  return connects ? ['CREATE', 'UPDATE', 'CONNECT'] : ['CREATE', 'UPDATE'];
}

function compileMatch(match: MatchSpec): { test: Filter; operations: Operation[] } {
  const filters = filtersOf(match).map(({ filter }) => filter);
  const alternatives = (match.any?.length ? filters.map((filter) => [filter]) : [filters]).map((group) => {
    const operations = operationsOf(group);
    const inTime: Filter = ({ request }) => operations.includes(request?.operation ?? 'CREATE');
    return { operations, test: combine([inTime, ...group.map((filter) => compileFilter(filter, 'match'))], false) };
  });
  return {
    test: combine(
      alternatives.map(({ test }) => test),
      true,
    ),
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

/** `home` is the namespace of a namespaced policy. The Namespace is looked up only when the answer depends on it. */
export function compileMatcher({ match, exclude, preconditions }: RuleSpec, home: string | undefined): Matcher {
  const { test, operations } = compileMatch(match);
  const decide = combine([test, compileExclude(exclude)], false);
  const kinds = new Set(filtersOf(match).flatMap(({ filter }) => filter.resources?.kinds ?? []));
  const selection = canonicalJson({ match, exclude, preconditions });
  return {
    kinds: [...kinds].map(parseKindSelector),
    operations,
    readsUser: [...filtersOf(match), ...filtersOf(exclude)].some(({ filter }) => Boolean(filter.subjects?.length)),
    fingerprint: createHash('sha256').update(selection).digest('hex').slice(0, 32),
    matches(input, lookups) {
      if (home !== undefined && input.namespace !== home) return false;
      return (
        decide(input, input.namespace === '' ? NO_LABELS : undefined) ??
        after(
          lookups.get({ apiVersion: 'v1', kind: 'Namespace', name: input.namespace }),
          (namespace) => decide(input, namespace?.metadata.labels ?? NO_LABELS) === true,
        )
      );
    },
  };
}
