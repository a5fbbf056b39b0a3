import { shardOf, type RequestStore } from '@reeve/requests';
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
    const text = `${asText(row.policy)} ${asText(row.trigger)} ${row.trouble?.error ?? ''} ${idOf(row) ?? ''}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

const idOf = ({ history, failing }: Row): string | undefined => history?.id ?? [...(failing?.entries.values() ?? [])][0]?.id;
const outward = ({ key, policy, trigger, state, at, trouble }: Row): RequestRow => ({ key, policy, trigger, state, at, trouble });

async function detailOf(row: Row, mayRetry: boolean, store: RequestStore): Promise<RequestDetail> {
  // While NATS is away, the frame's `problem` says so.
  const result = await store.results.get(row.key).catch(() => undefined);
  return {
    ...outward(row),
    id: idOf(row),
    shard: shardOf(row.key, store.shards),
    messages: row.state === 'Completed' ? {} : (row.messages ?? {}),
    timeline: row.history?.steps ?? [],
    outputs: (result?.rules ?? []).flatMap(({ rule, outputs }) =>
      outputs.map(({ kind, namespace, name }) => ({ rule, object: { kind, namespace, name } })),
    ),
    mayRetry,
  };
}

/** `lastMove` is the serial number of the last move that this viewer has been shown. */
export async function frameOf(visible: Visible, focus: Focus, lastMove: number, store: RequestStore): Promise<Frame> {
  const { rows, moves, user, checking, cluster, listeningSince, problem } = visible;
  const now = Date.now();
  const matching = rows.filter(matcherOf(focus));
  const listed = matching.filter(({ state }) => state.startsWith(focus.state ?? ''));
  const page = Math.max(1, Math.min(focus.page ?? 1, Math.ceil(listed.length / PAGE_SIZE)));
  const shown = listed.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const opened = rows.find(({ key }) => key === focus.request);
  const retriable = await visible.retriable([...(opened ? [opened] : []), ...shown].filter(({ trouble }) => trouble));
  return {
    now,
    user,
    checking,
    cluster,
    listeningSince,
    problem,
    counts: countStates(matching),
    moves: countMoves(moves),
    newMoves: countMoves(moves.filter(({ serial }) => serial > lastMove)),
    activity: activityOf(moves, now),
    policies: policyFigures(rows, moves, now),
    list: { total: listed.length, page, rows: shown.map((row) => ({ ...outward(row), mayRetry: retriable.has(row) })) },
    detail: opened && (await detailOf(opened, retriable.has(opened), store)),
  };
}
