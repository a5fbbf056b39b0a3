import { shardOfId, type RequestInspector } from '@reeve/requests';
import type { Visible } from './access/visible.ts';
import type { Row } from './board/rows.ts';
import { activityOf, countMoves, countStates, policyFigures } from './figures.ts';
import { PAGE_SIZE, type Focus, type Frame, type Named, type RequestDetail, type RequestRow } from './protocol.ts';

const asText = ({ kind, namespace, name }: Named): string => `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

/** Every word of a search must occur in the request's names, error or id. */
export function matcherOf({ policy, namespace, search = '' }: Focus): (row: Row) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (row) => {
    if ((policy && row.names.policyKey !== policy) || (namespace && row.names.scope !== namespace)) return false;
    if (words.length === 0) return true;
    const text =
      `${asText(row.policy)} ${asText(row.trigger)} ${row.trouble?.error ?? ''} ${row.id} ${logIdOf(row) ?? ''}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

const logIdOf = ({ history, failing }: Row): string | undefined =>
  history?.logId ?? [...(failing?.entries.values() ?? [])][0]?.id;
const outward = ({ id, policy, trigger, state, at, trouble }: Row): RequestRow => ({
  id,
  policy,
  trigger,
  state,
  at,
  trouble,
});

async function detailOf(row: Row, inspector: RequestInspector): Promise<Omit<RequestDetail, 'mayRetry'>> {
  // The bucket exists only once something was synchronised. While NATS is away, the frame's `problem` says so.
  const outputs = await inspector.outputs(row.names.key).catch(() => []);
  return {
    ...outward(row),
    logId: logIdOf(row),
    messages: row.state === 'Completed' ? {} : (row.messages ?? {}),
    timeline: row.history?.steps ?? [],
    outputs: outputs.map(({ rule, kind, namespace, name }) => ({ rule, object: { kind, namespace, name } })),
  };
}

/** `lastMove` is the serial number of the last move that this viewer has been shown. */
export async function frameOf(
  visible: Visible,
  focus: Focus,
  lastMove: number,
  inspector: RequestInspector,
): Promise<Frame> {
  const { rows, moves, user, checking, cluster, listeningSince, abridged, problem } = visible;
  const now = Date.now();
  const matching = rows.filter(matcherOf(focus));
  const listed = matching.filter(({ state }) => state.startsWith(focus.state ?? ''));
  const page = Math.max(1, Math.min(focus.page ?? 1, Math.ceil(listed.length / PAGE_SIZE)));
  const shown = listed.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const opened = rows.find(({ id }) => id === focus.request);
  const retriable = await visible.retriable([...(opened ? [opened] : []), ...shown].filter(({ trouble }) => trouble));
  return {
    now,
    user,
    checking,
    cluster,
    listeningSince,
    abridged,
    problem,
    holds: visible.holds.map(({ reason }) => reason),
    counts: countStates(matching),
    moves: countMoves(moves),
    newMoves: countMoves(moves.filter(({ serial }) => serial > lastMove)),
    activity: activityOf(moves, now),
    schedules: visible.schedules,
    policies: policyFigures(rows, moves, now),
    list: { total: listed.length, page, rows: shown.map((row) => ({ ...outward(row), mayRetry: retriable.has(row) })) },
    detail: opened && {
      ...(await detailOf(opened, inspector)),
      mayRetry: retriable.has(opened),
      shard: cluster && shardOfId(opened.id, cluster.shards.length),
    },
  };
}
