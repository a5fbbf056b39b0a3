import type { PolicyRef } from '@reeve/engine';
import { CLASSIC_KINDS, FAMILIES, type Family, type Placement } from './families.ts';

/** What a path asks for. */
export interface Route {
  family: Family;
  /** The path without what names policies, for metrics. */
  label: string;
  /** False when the path lists its policies and this is none of them, which spares working out its placement. */
  names(ref: PolicyRef): boolean;
  serves(ref: PolicyRef, placement: Placement): boolean;
}

export const CHECK_PATHS = {
  policies: '/policyvalidate',
  exceptions: '/exceptionvalidate',
  celExceptions: '/celexception/validate',
  globalContext: '/globalcontextvalidate',
  cleanup: '/validate',
} as const;

export const TTL_PATH = '/verifyttl';

/** Past this, a path names the group instead of its members, since each request would pay for its length. */
const MAX_NAMES_IN_PATH = 50;
const GROUP_SUFFIX = '-group';

/** The path of the webhook that serves these policies, which are placed alike. */
export function pathOf(family: Family, refs: readonly PolicyRef[], placement: Placement): string {
  const failurePolicy = placement.failurePolicy.toLowerCase();
  if (family.kinds === CLASSIC_KINDS) {
    const own = placement.alone ? ['finegrained', refs[0]?.namespace, refs[0]?.name] : [];
    return `/${[family.prefix, failurePolicy, ...own].filter(Boolean).join('/')}`;
  }
  if (refs.length > MAX_NAMES_IN_PATH) return `/${family.prefix}${GROUP_SUFFIX}/${failurePolicy}/${placement.audience}`;
  return `/${[family.prefix, ...refs.map(({ name }) => name).sort()].join('/')}`;
}

function classicRoute(family: Family, [failurePolicy, marker, ...own]: string[]): Route | undefined {
  const isOwn = marker === 'finegrained' && (own.length === 1 || own.length === 2);
  if ((failurePolicy !== 'fail' && failurePolicy !== 'ignore') || (marker !== undefined && !isOwn)) return undefined;
  const [name, namespace] = own.toReversed();
  const names: Route['names'] = (ref) => !isOwn || (ref.name === name && (ref.namespace || undefined) === namespace);
  return {
    family,
    label: `/${family.prefix}/${failurePolicy}`,
    names,
    // A policy is served on its own path whatever it says now, since the registration may be a moment behind.
    serves: isOwn
      ? names
      : (_, placement) => !placement.alone && placement.failurePolicy.toLowerCase() === failurePolicy,
  };
}

export function routeOf(path: string): Route | undefined {
  const startOf = ({ prefix }: Family): string | undefined =>
    [prefix, prefix + GROUP_SUFFIX].find((start) => path.startsWith(`/${start}/`));
  const family = FAMILIES.find(startOf);
  const first = family && startOf(family);
  if (!family || !first) return undefined;
  const rest = path.slice(first.length + 2).split('/');
  if (family.kinds === CLASSIC_KINDS) return classicRoute(family, rest);
  const listed = new Set(rest);
  const names: Route['names'] = ({ name }) => first !== family.prefix || listed.has(name);
  const inGroup: Route['serves'] = (_, { alone, failurePolicy, audience }) =>
    !alone && failurePolicy.toLowerCase() === rest[0] && audience === rest[1];
  return {
    family,
    label: `/${family.prefix}`,
    names,
    serves: first === family.prefix ? names : inGroup,
  };
}
