import { randomUUID } from 'node:crypto';
import { Bucket, type Bus } from '@reeve/bus';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';

const FORMAT = 1;
/** What happens again within this time of a notification is not told again. */
export const QUIET_MS = 3_600_000;
/** An occurrence that is seen later than this may be from before its constraint's last edit. */
const FRESH_MS = 10_000;
const MAX_REMEMBERED = 20_000;

const entrySchema = z.object({
  format: z.int(),
  /** When it was claimed, in milliseconds since the epoch. */
  at: z.number(),
  /** Of the constraint. */
  revision: z.string(),
  /** The term of the leader that is sending it. Absent once it is sent. */
  claimant: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;

type Cover = { until: number; revision: string };

const coverOf = ({ at, revision }: Entry): Cover => ({ until: at + QUIET_MS, revision });

export type LedgerStore = Pick<Bucket<Entry>, 'get' | 'swap' | 'put' | 'delete'>;

/** One notification on one channel. */
export interface Errand {
  key: string;
  /** When what it tells of happened. */
  at: number;
  /** Of the constraint, as it is now. */
  revision: string;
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
  readonly #startedAt = Date.now();
  /** What is known to cover each key, so that a repeat costs no call. */
  readonly #covered = new LRUCache<string, Cover>({ max: MAX_REMEMBERED });

  constructor(store: LedgerStore) {
    this.#store = store;
  }

  async isOwed(errand: Errand): Promise<boolean> {
    const known = this.#covered.get(errand.key);
    if (known && this.#covers(known, errand)) return false;
    const entry = await this.#store.get(errand.key);
    if (!entry || this.#claimOf(errand, entry)) return true;
    this.#covered.set(errand.key, coverOf(entry));
    return false;
  }

  /** Gives the claim's time, which a takeover keeps, or `undefined` if the errand is not owed. */
  async claim(errand: Errand): Promise<number | undefined> {
    return (await this.#store.swap(errand.key, (entry) => this.#claimOf(errand, entry)))?.at;
  }

  confirm({ key, revision }: Errand, at: number): Promise<void> {
    const entry = { format: FORMAT, at, revision };
    this.#covered.set(key, coverOf(entry));
    return this.#store.put(key, entry);
  }

  release({ key }: Errand): Promise<void> {
    return this.#store.delete(key);
  }

  /** Keeps a failing channel from being tried, and from using up its namespace's rate, at every repeat. */
  rest({ key, revision }: Errand, ms: number): void {
    this.#covered.set(key, { until: Date.now() + ms, revision });
  }

  /** An edit of the constraint makes news of what happens after it, and not of an old Event that is read again. */
  #covers(cover: Cover, { at, revision }: Errand): boolean {
    const isFresh = at >= Math.max(this.#startedAt, Date.now() - FRESH_MS);
    return at < cover.until && (revision === cover.revision || !isFresh);
  }

  #claimOf(errand: Errand, entry: Entry | undefined): Entry | undefined {
    const { revision, isIdempotent } = errand;
    const claimant = this.#term;
    if (!entry || !this.#covers(coverOf(entry), errand)) return { format: FORMAT, at: Date.now(), revision, claimant };
    const isOpen = entry.claimant === claimant || (entry.claimant !== undefined && isIdempotent);
    return isOpen ? { ...entry, claimant } : undefined;
  }
}
