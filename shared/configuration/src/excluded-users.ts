import { compileWildcard } from '@reeve/wildcard';

export interface Requester {
  username?: string;
  groups?: readonly string[];
  /** As `namespace:name`. */
  roles?: readonly string[];
  clusterRoles?: readonly string[];
}

/** Patterns for each of a requester's attributes. One that begins with `!` is an inclusion. */
export type UserPatterns = Record<keyof Requester, readonly string[]>;

function compilePatterns(patterns: UserPatterns, inclusions: boolean): (requester: Requester) => boolean {
  const anyOf = (attribute: keyof Requester): ((names?: readonly string[]) => boolean) => {
    const tests = patterns[attribute]
      .filter((pattern) => pattern.startsWith('!') === inclusions)
      .map((pattern) => compileWildcard(inclusions ? pattern.slice(1).trim() : pattern));
    return (names = []) => tests.some((test) => names.some(test));
  };
  const [user, group, role, clusterRole] = [anyOf('username'), anyOf('groups'), anyOf('roles'), anyOf('clusterRoles')];
  return ({ username = '', groups, roles, clusterRoles }) =>
    user([username]) || group(groups) || role(roles) || clusterRole(clusterRoles);
}

/** An inclusion of any attribute wins over every exclusion. */
export function compileExcludedUsers(patterns: UserPatterns): (requester: Requester) => boolean {
  const excluded = compilePatterns(patterns, false);
  const included = compilePatterns(patterns, true);
  return (requester) => excluded(requester) && !included(requester);
}
