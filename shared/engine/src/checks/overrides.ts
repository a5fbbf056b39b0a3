import type { FailureActionOverride } from '@reeve/api';
import { compileWildcard, hasWildcard } from '@reeve/wildcard';
import type { Site } from '../evaluation/site.ts';

function describeClash(name: string, opposed: string): string | undefined {
  const [pattern, other] = compileWildcard(name)(opposed) ? [name, opposed] : [opposed, name];
  if (!compileWildcard(pattern)(other)) return undefined;
  return `wildcard pattern '${pattern}' ${hasWildcard(other) ? 'conflicts with the pattern' : 'matches with namespace'} '${other}'`;
}

/** Refuses overrides that both audit and enforce in one namespace. */
export function checkOverrides(overrides: readonly FailureActionOverride[] | undefined, site: Site): void {
  const named = { audit: new Array<string>(), enforce: new Array<string>() };
  overrides?.forEach(({ action, namespaces = [] }, i) => {
    if (action === undefined) return site.at(i, 'action').refuse('invalid action');
    const [same, opposed] =
      action.toLowerCase() === 'audit' ? [named.audit, named.enforce] : [named.enforce, named.audit];
    const own = site.at(i, 'namespaces');
    const shared = namespaces.filter((name) => !hasWildcard(name) && opposed.includes(name)).sort();
    const [clash] = namespaces.flatMap((name) => opposed.flatMap((other) => describeClash(name, other) ?? []));
    if (shared.length > 0) own.refuse(`conflicting namespaces found in path: ${own.path}: ${shared.join(', ')}`);
    else if (clash) own.refuse(clash);
    same.push(...namespaces);
  });
}
