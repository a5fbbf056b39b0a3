import { DETAIL_LEVELS, type NotificationScope } from '@reeve/api';
import type { Constraint } from '../constraint.ts';
import type { NotificationPolicy } from '../notification-policies.ts';
import type { DetailLevel } from './shown-constraint.ts';

/** What RBAC says of a reader. */
export interface Standing {
  /** The one that they are looking at, if any. */
  namespace: string | undefined;
  /** Absent for a namespace's Events, reports and channels, which get whatever developers may. */
  earned?: DetailLevel;
  isPlatformAdmin?: boolean;
}

export interface Occasion {
  readsSource: boolean;
  /** Whether the constraint objected to something in the reader's namespace. */
  objected: boolean;
}

/** Which parts of one record one reader gets. */
export interface Sight {
  level: DetailLevel;
  name: boolean;
  type: boolean;
  ports: boolean;
  quota: boolean;
  /** Selectors, namespaces, addresses and principals: what the source itself says. */
  source: boolean;
  contact: string | undefined;
}

const STRICTEST: NotificationScope = { showConstraintName: 'none' };

const lesser = (a: DetailLevel, b: DetailLevel): DetailLevel =>
  DETAIL_LEVELS.indexOf(a) < DETAIL_LEVELS.indexOf(b) ? a : b;

function scopeOf({ isPlatformAdmin }: Standing, { spec }: NotificationPolicy): NotificationScope {
  if (!spec) return STRICTEST;
  return isPlatformAdmin ? { maxDetailLevel: 'full', ...spec.platformAdminScope } : spec.developerScope;
}

/** For a record whose source the reader may not read. */
export function levelOf(standing: Standing, policy: NotificationPolicy | undefined): DetailLevel {
  if (!policy) return standing.earned ?? 'summary';
  return lesser(standing.earned ?? 'full', scopeOf(standing, policy).maxDetailLevel ?? 'summary');
}

/** Every decision about what is hidden is made here. */
export function sightOf(
  { namespace: home }: Constraint,
  standing: Standing,
  { readsSource, objected }: Occasion,
  policy: NotificationPolicy | undefined,
): Sight {
  const isOwn = home !== undefined && home === standing.namespace;
  const isTrusted = readsSource || standing.isPlatformAdmin === true;
  const allowed = levelOf(isTrusted ? { ...standing, earned: 'full' } : standing, policy);
  const scope = policy ? scopeOf(standing, policy) : {};
  const naming = scope.showConstraintName ?? (allowed === 'full' ? 'all' : 'same-namespace-only');
  const isAnotherTenants = home !== undefined && !isOwn && !isTrusted;
  const name = !isAnotherTenants && (naming === 'all' || (naming !== 'none' && isOwn) || (objected && !policy));
  const type = scope.showConstraintType ?? true;
  // Anything beyond the stock sentence would give away the name, or the type.
  const level = name && type ? allowed : 'summary';
  const source = level === 'full' && (isTrusted || isOwn);
  return {
    level,
    name,
    type,
    ports: level !== 'summary' && (scope.showAffectedPorts ?? (isOwn || source)),
    quota: type && (isOwn || source),
    source,
    contact: scope.showRemediationContact === false ? undefined : scope.contact,
  };
}
