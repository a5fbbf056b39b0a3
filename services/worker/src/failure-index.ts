import {
  failureKey,
  parseRequest,
  splitSubject,
  subjectFilter,
  type Delivery,
  type FailureEntry,
  type Failure,
  type RequestStore,
  type UpdateRequest,
} from '@reeve/requests';

type Waiting = Pick<FailureEntry, 'subject' | 'sequence' | 'state'>;

/** Which requests are failing, and where each waits. It follows the bucket, so that a healthy run need not ask it. */
export class FailureIndex {
  readonly #store: RequestStore;
  readonly #waiting = new Map<string, Waiting>();

  constructor(store: RequestStore, signal: AbortSignal) {
    this.#store = store;
    void store.failures.follow(
      {
        onListing: () => this.#waiting.clear(),
        onListed: () => undefined,
        onEntry: (key, entry) => this.#note(key, entry),
      },
      signal,
    );
  }

  has(request: UpdateRequest): boolean {
    return this.#waiting.has(failureKey(request));
  }

  /** The failing requests of the shards that pass `test`. */
  ofShards(test: (shard: number) => boolean): [key: string, waiting: Waiting][] {
    return [...this.#waiting].filter(
      ([, { subject, state }]) => state !== 'unreadable' && test(Number(splitSubject(subject).shard)),
    );
  }

  async add(request: UpdateRequest, failure: Failure, from: readonly Delivery[]): Promise<void> {
    // Until the new entry is stored, the old one names a message that is about to leave, and must not be swept up.
    this.#waiting.delete(failureKey(request));
    this.#note(failureKey(request), await this.#store.postpone(request, failure, from));
  }

  async remove(request: UpdateRequest): Promise<void> {
    await this.#remove(failureKey(request));
  }

  /** The waiting request that this one merges with. Acknowledging it takes it out of the stream. */
  async recall(request: UpdateRequest): Promise<Delivery | undefined> {
    const waiting = this.#waiting.get(failureKey(request));
    const message = waiting && (await this.#store.messageAt(waiting));
    if (!message) return undefined;
    const { sequence } = message;
    // If it cannot be removed, it runs once more when it is due.
    const acknowledge = (): void => void this.#store.queue.remove(sequence).catch(() => undefined);
    return {
      request: parseRequest(message.text),
      lane: 'retry',
      message: { sequence, acknowledge, release: () => undefined },
    };
  }

  /** Makes a policy's failing requests due now, since a change of the policy may be the cure. */
  async wake(policy: string, holds: (shard: number) => boolean): Promise<void> {
    for (const [, waiting] of this.ofShards(holds)) {
      if (splitSubject(waiting.subject).policy === policy) await this.#store.wake(waiting);
    }
  }

  /** Removes entries whose request has left the stream by another way, such as an operator's purge. */
  async removeStale(shard: number): Promise<void> {
    const entries = this.ofShards((each) => each === shard);
    if (entries.length === 0) return;
    const stored = await this.#store.queue.subjects(subjectFilter({ shard, lane: 'retry' }));
    for (const [key, waiting] of entries) {
      if (!(waiting.subject in stored) && this.#waiting.get(key) === waiting) await this.#remove(key);
    }
  }

  async #remove(key: string): Promise<void> {
    await this.#store.failures.delete(key);
    this.#waiting.delete(key);
  }

  #note(key: string, entry: FailureEntry | undefined): void {
    if (!entry) this.#waiting.delete(key);
    // The bucket's echo of an earlier attempt can come after a later one was noted.
    else if (entry.sequence > (this.#waiting.get(key)?.sequence ?? 0)) {
      this.#waiting.set(key, { subject: entry.subject, sequence: entry.sequence, state: entry.state });
    }
  }
}
