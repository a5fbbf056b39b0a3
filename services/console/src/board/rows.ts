import { worstFirst, type FailingRequest } from '@reeve/requests';
import { WAITING, type RequestRow } from '../protocol.ts';
import type { History } from './journal.ts';
import type { RequestNames } from './names.ts';

export interface Stored {
  names: RequestNames;
  /** By lane. */
  messages: Record<string, number>;
}

/** The stream's subjects at one moment. */
export interface Listing {
  /** When they were asked for. */
  at: number;
  requests: ReadonlyMap<string, Stored>;
  /** Only the retry lane was listed, so a request that is not here may still be stored. */
  abridged: boolean;
}

export interface Failing {
  names: RequestNames;
  /** By their keys in the bucket. One policy and trigger can have several failing events. */
  entries: Map<string, FailingRequest>;
}

export interface Row extends RequestRow {
  names: RequestNames;
  messages?: Stored['messages'];
  failing?: Failing;
  history?: History;
}

export interface Sources {
  listing: Listing;
  failing: ReadonlyMap<string, Failing>;
  histories: ReadonlyMap<string, History>;
  isAlive(worker: string): boolean;
}

/** An acknowledgement follows its announcement, so a listing made just after it may still hold the message. */
const SETTLING_MS = 1_000;

type Standing = Pick<RequestRow, 'state' | 'at' | 'trouble'>;

function failureOf({ entries }: Failing): Standing {
  const worst = [...entries.values()].reduce((a, b) => (worstFirst(a, b) > 0 ? b : a));
  const { state, since, error, attempts, nextAttempt } = worst;
  return {
    state: `Failed.${state}`,
    at: Date.parse(since),
    trouble: { error, attempts, nextAttempt: Date.parse(nextAttempt) },
  };
}

/** `undefined` for a request that left the stream without completing, as when an operator drops it. */
function standingOf(key: string, sources: Sources): Standing | undefined {
  const stored = sources.listing.requests.has(key);
  const failing = sources.failing.get(key);
  const failure = failing && failureOf(failing);
  const history = sources.histories.get(key);
  if (!history) return failure ?? (stored ? { state: WAITING } : undefined);

  const { state, at, worker } = history.last;
  const newerThanListing = history.heardAt > sources.listing.at - SETTLING_MS;
  const inHand = state.startsWith('Pending') || state === 'Processing';
  const mayBeStored = stored || sources.listing.abridged;
  if (inHand && (newerThanListing || (mayBeStored && sources.isAlive(worker))))
    return { state, at, trouble: failure?.trouble };
  if (failure) return failure;
  if (newerThanListing && state !== 'Released') return { state, at, trouble: history.trouble };
  if (stored || newerThanListing) return { state: WAITING };
  return state === 'Completed' ? { state, at } : undefined;
}

const URGENCY = ['Failed.parked', 'Failed.backoff', 'Processing'];

function rank({ state }: Row): number {
  const urgency = URGENCY.indexOf(state);
  return urgency >= 0 ? urgency : URGENCY.length + Number(state === 'Completed');
}

/**
 * One row for each request, from the three places that know of it: the stream, the failures and the announcements.
 * What fails comes first, and the newest first within a state.
 */
export function rowsOf(sources: Sources): Row[] {
  const { listing, failing, histories } = sources;
  const known = new Map<string, RequestNames>();
  for (const source of [failing, histories, listing.requests])
    for (const [key, { names }] of source) known.set(key, names);

  const ranks: Row[][] = [[], [], [], [], []];
  for (const [key, names] of known) {
    const standing = standingOf(key, sources);
    if (!standing) continue;
    const row: Row = {
      id: names.id,
      names,
      policy: names.policy,
      trigger: names.trigger,
      state: standing.state,
      at: standing.at,
      trouble: standing.trouble,
      messages: listing.requests.get(key)?.messages,
      failing: failing.get(key),
      history: histories.get(key),
    };
    ranks[rank(row)]?.push(row);
  }
  return ranks.flatMap((rows) =>
    rows.sort((a, b) => (b.at ?? 0) - (a.at ?? 0) || (a.names.key < b.names.key ? -1 : 1)),
  );
}
