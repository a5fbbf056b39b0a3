import { RESULT_STATUSES } from '@reeve/api';
import { summaryOf } from '@reeve/reports';
import type { Permissions } from '../access/permissions.ts';
import type { User } from '../access/reviews.ts';
import { CLUSTER } from '../board/names.ts';
import { MAX_RESULT_ROWS, type Focus, type ResultRow, type ResultsView } from '../protocol.ts';
import type { Census } from './census.ts';

type Counted = { policy: string; namespace: string; summary: ResultRow['summary'] };

/** The worst come first. */
function summedBy(name: 'policy' | 'namespace', counts: readonly Counted[]): ResultsView['policies'] {
  const rows = new Map<string, ResultRow>();
  for (const each of counts) {
    const row = rows.get(each[name]) ?? { name: each[name], summary: summaryOf([]) };
    for (const status of RESULT_STATUSES) row.summary[status] += each.summary[status];
    rows.set(row.name, row);
  }
  const trouble = ({ summary }: ResultRow): number => summary.fail + summary.error;
  const sorted = [...rows.values()].sort((a, b) => trouble(b) - trouble(a) || (a.name < b.name ? -1 : 1));
  return { total: sorted.length, rows: sorted.slice(0, MAX_RESULT_ROWS) };
}

/** Sums up the reports that the user could list with kubectl, and no others. */
export async function resultsFor(
  user: User,
  { at, scopes }: Census,
  permissions: Pick<Permissions, 'grant'>,
  focus: Pick<Focus, 'policy' | 'namespace'>,
): Promise<ResultsView> {
  const wanted = [...scopes].filter(([scope]) => (focus.namespace ?? scope) === scope);
  const [namespaced, clusterWide] = await Promise.all([
    permissions.grant(user, 'listReports', () => wanted.flatMap(([scope]) => (scope === CLUSTER ? [] : scope))),
    permissions.grant(user, 'listClusterReports', () => []),
  ]);
  const counts = wanted
    .filter(([scope]) => (scope === CLUSTER ? clusterWide.everywhere : namespaced.covers(scope)))
    .flatMap(([namespace, { rows }]) => rows.map(({ policy, summary }) => ({ policy, namespace, summary })))
    .filter(({ policy }) => (focus.policy ?? policy) === policy);
  return {
    at,
    checking: !namespaced.complete,
    policies: summedBy('policy', counts),
    namespaces: summedBy('namespace', counts),
  };
}
