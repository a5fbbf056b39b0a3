import { splitSubject, type RequestInspector } from '@reeve/requests';
import { messageOf } from '@reeve/runtime';
import { namesOf } from './names.ts';
import { MAX_LISTED_MESSAGES } from '../protocol.ts';
import type { Listing, Stored } from './rows.ts';

const LEAST_PAUSE_MS = 1_000;
/** A long listing is followed by a pause this many times as long, so that watching never burdens NATS. */
const PAUSE_FACTOR = 10;

type Source = Pick<RequestInspector, 'stream' | 'subjects' | 'backlog'>;

/** What the stream holds. It is listed only while someone asks, and past `MAX_LISTED_MESSAGES` only its retry lane. */
export class Backlog {
  listing: Listing = { at: 0, requests: new Map(), abridged: false };
  /** Messages by shard and lane. */
  shards: Record<string, number>[] = [];
  problem: string | undefined;
  readonly #inspector: Source;
  #dueAt = 0;
  #listingNow: Promise<void> | undefined;

  constructor(inspector: Source) {
    this.#inspector = inspector;
  }

  /** Lists the stream again if that is due. Never rejects. */
  async refresh(): Promise<void> {
    if (Date.now() < this.#dueAt) return;
    await (this.#listingNow ??= this.#list().finally(() => (this.#listingNow = undefined)));
  }

  async #list(): Promise<void> {
    const at = Date.now();
    try {
      const { shards, messages } = await this.#inspector.stream();
      const abridged = messages > MAX_LISTED_MESSAGES;
      const totals = abridged ? await this.#inspector.backlog() : undefined;
      const listed = this.#read(await this.#inspector.subjects(abridged ? 'retry' : undefined), shards);
      this.listing = { at, requests: listed.requests, abridged };
      this.shards = totals ?? listed.shards;
      this.problem = undefined;
      this.#dueAt = Date.now() + Math.max(LEAST_PAUSE_MS, (Date.now() - at) * PAUSE_FACTOR);
    } catch (error) {
      this.problem = messageOf(error);
      this.#dueAt = Date.now() + LEAST_PAUSE_MS;
    }
  }

  #read(subjects: Record<string, number>, shardCount: number): Pick<Listing, 'requests'> & Pick<Backlog, 'shards'> {
    const requests = new Map<string, Stored>();
    const shards = Array.from({ length: shardCount }, () => ({ live: 0, bulk: 0, retry: 0 }));
    for (const [subject, count] of Object.entries(subjects)) {
      const { shard, lane, key } = splitSubject(subject);
      const backlog = shards[Number(shard)];
      if (!backlog || (lane !== 'live' && lane !== 'bulk' && lane !== 'retry')) continue;
      const stored = requests.get(key) ?? {
        names: this.listing.requests.get(key)?.names ?? namesOf(key),
        messages: {},
      };
      stored.messages[lane] = (stored.messages[lane] ?? 0) + count;
      backlog[lane] += count;
      requests.set(key, stored);
    }
    return { requests, shards };
  }
}
