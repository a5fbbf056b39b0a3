import { messageOf, repeat } from '@reeve/runtime';
import type { KV } from 'nats';
import type { Bus } from './bus.ts';
import * as z from 'zod';
import { hasCode, JetStreamCode, Provisioned, requireDescription } from './provision.ts';

export interface BucketSpec<T> {
  name: string;
  /** Stored in the description. A bucket of another format is refused, and so is an entry whose `format` is later. */
  format: number;
  /** How to create it. Left out, it is only used as it is found. */
  description?: string;
  replicas?: number;
  /** An entry goes by itself this long after it was written. */
  lifeMs?: number;
  /** Validates a stored value, and throws if it cannot be used. */
  parse(value: unknown): T;
}

export interface BucketFollower<T> {
  /** `undefined` when the key was deleted. */
  onEntry(key: string, value: T | undefined): void;
  /** The entries given from here to `onListed` are all that exist. It comes again after each reconnection. */
  onListing(): void;
  onListed(): void;
}

const formatSchema = z.object({ format: z.int() });

class LaterEntryError extends Error {}

/** A key-value bucket of JSON values. */
export class Bucket<T> {
  readonly #bus: Bus;
  readonly #spec: BucketSpec<T>;
  readonly #store: Provisioned<KV>;

  constructor(bus: Bus, spec: BucketSpec<T>) {
    this.#bus = bus;
    this.#spec = spec;
    const { name, replicas, lifeMs: ttl } = spec;
    const description = spec.description && `${spec.description}, format ${spec.format}`;
    // A direct read may be answered by a replica that is behind.
    const options = { description, replicas, ttl, history: 1, allow_direct: false, bindOnly: !description };
    this.#store = new Provisioned(bus, `the bucket ${name}`, async ({ stream }) => {
      const store = await stream.views.kv(name, options);
      if (description) requireDescription(`the bucket ${name}`, (await store.status()).description, description);
      return store;
    });
  }

  /** Resolves once the bucket exists and fits this service. */
  ensure(): Promise<void> {
    return this.#store.use(() => Promise.resolve());
  }

  async get(key: string): Promise<T | undefined> {
    const entry = await this.#store.use((store) => store.get(key));
    return entry?.operation === 'PUT' ? this.#read(key, entry.string()) : undefined;
  }

  /** The keys that match `filter`, recently deleted ones included. None when the bucket does not exist. */
  keys(filter = '>'): Promise<string[]> {
    const { name } = this.#spec;
    const prefix = `$KV.${name}.`;
    return this.#store.use(async (_, { manager }) => {
      try {
        const { state } = await manager.streams.info(`KV_${name}`, { subjects_filter: prefix + filter });
        return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(prefix.length));
      } catch (error) {
        if (hasCode(error, JetStreamCode.streamNotFound)) return [];
        throw error;
      }
    });
  }

  /** The entries whose keys match `filter`, as they are now. */
  async entries(filter = '>'): Promise<Map<string, T>> {
    const found = new Map<string, T>();
    const unseen = new Set(await this.keys(filter));
    if (unseen.size === 0) return found;
    await this.#store.use(async (store) => {
      for await (const entry of await store.history({ key: filter })) {
        const value = entry.operation === 'PUT' ? this.#read(entry.key, entry.string()) : undefined;
        unseen.delete(entry.key);
        if (value === undefined) found.delete(entry.key);
        else found.set(entry.key, value);
      }
    });
    // The client ends a history by the consumer's counters, which writes made meanwhile can leave short.
    for (const key of unseen) {
      const value = await this.get(key);
      if (value !== undefined) found.set(key, value);
    }
    return found;
  }

  async put(key: string, value: T): Promise<void> {
    await this.#store.use((store) => store.put(key, JSON.stringify(value)));
  }

  /**
   * Stores what `decide` makes of the present value, unless that is `undefined`, and resolves with it. Of several callers
   * that race, one stores, and the others decide again.
   */
  swap(key: string, decide: (current: T | undefined) => T | undefined): Promise<T | undefined> {
    return this.#store.use(async (store) => {
      for (;;) {
        const entry = await store.get(key);
        const value = decide(entry?.operation === 'PUT' ? this.#read(key, entry.string()) : undefined);
        if (value === undefined) return undefined;
        try {
          await store.put(key, JSON.stringify(value), { previousSeq: entry?.revision ?? 0 });
          return value;
        } catch (error) {
          if (!hasCode(error, JetStreamCode.wrongLastSequence)) throw error;
        }
      }
    });
  }

  delete(key: string): Promise<void> {
    return this.#store.use((store) => store.delete(key));
  }

  /** A deleted key leaves a marker, so that followers learn of it. This removes the old ones. */
  async compact(): Promise<void> {
    await this.#store.use((store) => (store as KV & { purgeDeletes(): Promise<unknown> }).purgeDeletes());
  }

  /** Delivers every entry and then every change, until the signal aborts. It does not get past an entry of a later format. */
  follow(follower: BucketFollower<T>, signal: AbortSignal): Promise<void> {
    const onError = (error: unknown): void =>
      this.#bus.log.warn({ problem: messageOf(error) }, 'cannot follow a bucket');
    const round = async (): Promise<void> => {
      await this.#bus.awaitConnection(signal);
      await this.#store.use((store) => this.#followOnce(store, follower, signal));
    };
    return repeat(round, 100, { signal, onError });
  }

  async #followOnce(store: KV, follower: BucketFollower<T>, signal: AbortSignal): Promise<void> {
    follower.onListing();
    // The client may call back while entries still wait in its iterator, which is drained by the next turn.
    const entries = await store.watch({ initializedFn: () => void setImmediate(() => follower.onListed()) });
    const stop = (): void => entries.stop();
    signal.addEventListener('abort', stop);
    try {
      if (signal.aborted) stop();
      for await (const entry of entries) {
        follower.onEntry(entry.key, entry.operation === 'PUT' ? this.#read(entry.key, entry.string()) : undefined);
      }
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
    }
  }

  /** A value that cannot be read counts as absent, so that one bad entry stops nothing. One of a later format is refused: whoever took it for absent would write over it. */
  #read(key: string, text: string): T | undefined {
    const { name, format } = this.#spec;
    try {
      const value: unknown = JSON.parse(text);
      const found = formatSchema.safeParse(value).data?.format ?? format;
      if (found <= format) return this.#spec.parse(value);
      throw new LaterEntryError(
        `the entry ${key} in the bucket ${name} has format ${found}, and this release reads format ${format}`,
      );
    } catch (error) {
      if (error instanceof LaterEntryError) throw error;
      this.#bus.log.warn({ bucket: name, key, problem: messageOf(error) }, 'ignoring an unreadable entry');
      return undefined;
    }
  }
}
