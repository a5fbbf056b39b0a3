import { isSamePolicy } from '@reeve/policies';
import type { Picture } from '../board/board.ts';
import { CLUSTER } from '../board/names.ts';
import type { Row } from '../board/rows.ts';
import type { ClusterView, Focus, ScheduleRow } from '../protocol.ts';
import type { Permissions } from './permissions.ts';
import type { User } from './reviews.ts';

/** The part of the picture that one user may see. */
export interface Visible extends Omit<Picture, 'cluster'> {
  user: string;
  checking: boolean;
  cluster: ClusterView | undefined;
  /** Which of these the user may retry. */
  retriable(rows: readonly Row[]): Promise<Set<Row>>;
}

/**
 * The one boundary of authorisation: every list, count, figure, detail and retry is made from what this returns.
 * What is in `focus` is checked first.
 */
export async function visibleTo(
  user: User,
  picture: Picture,
  permissions: Permissions,
  focus: Focus = {},
): Promise<Visible> {
  const { rows, moves, holds, schedules, cluster, listeningSince, abridged, problem } = picture;
  const scopeOf = ({ names }: Pick<Row, 'names'>): string => names.scope;
  const homeOf = ({ policy }: ScheduleRow): string => policy.namespace ?? CLUSTER;
  const grant = await permissions.grant(user, 'list', () => {
    const scopes = new Set([...[...rows, ...moves].map(scopeOf), ...schedules.map(homeOf)]);
    const own = /^system:serviceaccount:([^:]+):/.exec(user.username)?.[1];
    const first = [focus.namespace, rows.find(({ id }) => id === focus.request)?.names.scope, own];
    return [...first.flatMap((scope) => (scope && scopes.has(scope) ? scope : [])), ...scopes];
  });
  const covered = (each: Pick<Row, 'names'>): boolean => grant.covers(scopeOf(each));
  const shown = rows.filter(covered);
  return {
    user: user.username,
    checking: !grant.complete,
    rows: shown,
    holds: holds.filter(
      ({ policy }) => !policy || grant.everywhere || shown.some((row) => isSamePolicy(row.policy, policy)),
    ),
    moves: moves.filter(covered),
    schedules: schedules.filter((schedule) => grant.covers(homeOf(schedule))),
    cluster: grant.everywhere ? cluster : undefined,
    listeningSince,
    abridged,
    problem,
    async retriable(candidates) {
      const update = await permissions.grant(user, 'update', () => candidates.map(scopeOf));
      return new Set(candidates.filter((row) => update.covers(scopeOf(row))));
    },
  };
}
