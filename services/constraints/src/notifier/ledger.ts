import { randomUUID } from 'node:crypto';
import { Bucket, type Bus } from '@reeve/bus';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';

const FORMAT = 1;
/** What happens again within this time of a notification is not told again. */
export const QUIET_MS = 3_600_000;
const MAX_REMEMBERED = 20_000;

const entrySchema = z.object({
  format: z.int(),
  /** When it was claimed, in milliseconds since the epoch. */
  at: z.number(),
  /** The term of the leader that is sending it. Absent once it is sent. */
  claimant: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;

export type LedgerStore = Pick<Bucket<Entry>, 'get' | 'swap' | 'put' | 'delete'>;

/** One notification on one channel. */
export interface Errand {
  key: string;
  /** When what it tells of happened. */
  at: number;
  isIdempotent: boolean;
}

export function ledgerBucket(bus: Bus, replicas: number): LedgerStore {
  return new Bucket(bus, {
    name: 'reeve-notifications',
    format: FORMAT,
    description: 'Notifications that were sent',
    replicas,
    // A new leader looks at what happened before its term, which an entry that is past its quiet time may still cover.
    lifeMs: 2 * QUIET_MS,
    parse: (value) => entrySchema.parse(value),
  });
}

/**
 * What has been sent, for one leader's term. An errand is claimed just before each attempt, and then confirmed or
 * released. A claim that a dead leader left may or may not have been sent: it is taken over only if a repeat is harmless.
 */
export class Ledger {
  readonly #store: LedgerStore;
  readonly #term = randomUUID();
  /** Until when each key is known to be covered, so that a repeat costs no call. */
  readonly #covered = new LRUCache<string, number>({ max: MAX_REMEMBERED });

  constructor(store: LedgerStore) {
    this.#store = store;
  }

  async isOwed(errand: Errand): Promise<boolean> {
    if (errand.at < (this.#covered.get(errand.key) ?? 0)) return false;
    const entry = await this.#store.get(errand.key);
    if (this.#claimOf(errand, entry)) return true;
    this.#covered.set(errand.key, (entry?.at ?? 0) + QUIET_MS);
    return false;
  }

  /** Gives the claim's time, which a takeover keeps, or `undefined` if the errand is not owed. */
  async claim(errand: Errand): Promise<number | undefined> {
    return (await this.#store.swap(errand.key, (entry) => this.#claimOf(errand, entry)))?.at;
  }

  confirm({ key }: Errand, at: number): Promise<void> {
    this.#covered.set(key, at + QUIET_MS);
    return this.#store.put(key, { format: FORMAT, at });
  }

  release({ key }: Errand): Promise<void> {
    return this.#store.delete(key);
  }

  /** Keeps a failing channel from being tried, and from using up its namespace's rate, at every repeat. */
  rest({ key }: Errand, ms: number): void {
    this.#covered.set(key, Date.now() + ms);
  }

  #claimOf({ at, isIdempotent }: Errand, entry: Entry | undefined): Entry | undefined {
    const claimant = this.#term;
    if (!entry || at >= entry.at + QUIET_MS) return { format: FORMAT, at: Date.now(), claimant };
    const isOpen = entry.claimant === claimant || (entry.claimant !== undefined && isIdempotent);
    return isOpen ? { ...entry, claimant } : undefined;
  }
}
