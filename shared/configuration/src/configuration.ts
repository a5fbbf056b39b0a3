import type { FieldProblem } from '@reeve/api';
import { compileExcludedUsers, type Requester } from './excluded-users.ts';
import { keysSchema, type ConfigurationKeys } from './keys.ts';
import { compileResourceFilters, type Filtered } from './resource-filters.ts';

export interface Configuration extends ConfigurationKeys {
  /** Whether `resourceFilters` keep every policy away from this resource. */
  isFiltered(subject: Filtered): boolean;
  /** Whether policies are to pass over this user's requests. */
  isExcluded(requester: Requester): boolean;
  /** Whether `isExcluded` needs the requester's roles and cluster roles. */
  readsRoles: boolean;
  /** The keys that could not be read. */
  problems: readonly FieldProblem[];
}

/**
 * Reads the ConfigMap's `data`. A key that cannot be read keeps its `previous` value, so that a slip in an edit does not
 * switch off a filter or a selector. Unknown keys are passed over, as Kyverno's own ConfigMap may have some.
 */
export function parseConfiguration(data: Readonly<Record<string, unknown>>, previous?: Configuration): Configuration {
  const issues = keysSchema.safeParse(data).error?.issues ?? [];
  const unreadable = new Set(issues.map(({ path }) => path[0]));
  const readable = Object.entries(data).filter(([key]) => !unreadable.has(key));
  const kept = Object.entries(previous ?? {}).filter(([key]) => unreadable.has(key));
  const keys: ConfigurationKeys = { ...keysSchema.parse(Object.fromEntries(readable)), ...Object.fromEntries(kept) };
  const { excludeUsernames: username, excludeGroups: groups, excludeRoles: roles, excludeClusterRoles } = keys;
  return {
    ...keys,
    isFiltered: compileResourceFilters(keys.resourceFilters),
    isExcluded: compileExcludedUsers({ username, groups, roles, clusterRoles: excludeClusterRoles }),
    readsRoles: roles.length + excludeClusterRoles.length > 0,
    problems: issues.map(({ path, message }) => ({ path: path.join('.'), message })),
  };
}
