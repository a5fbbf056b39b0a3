import { Bucket, QueueConsumer, WorkQueue, type Bus, type StoredMessage } from '@reeve/bus';
import { integer, messageOf, type SettingSpecs, type SettingsOf } from '@reeve/runtime';
import type { Delivery } from './delivery.ts';
import {
  failureEntry,
  failureEntrySchema,
  failureKey,
  type FailingRequest,
  type FailureEntry,
  type Position,
} from './failure-entry.ts';
import { describeLayout, parseLayout } from './layout.ts';
import { FORMAT, type Failure, type Lane, type UpdateRequest } from './request.ts';
import { resultSchema, type Result } from './result.ts';
import {
  FAILURES_BUCKET,
  REQUEST_SUBJECTS,
  reshardedSubject,
  RESULTS_BUCKET,
  STREAM,
  subjectFilter,
  subjectOf,
} from './subjects.ts';
import { wakeMessage } from './wake.ts';

export const storeSettings = {
  shards: integer(16, [1, 256], 'Shards of the request stream. Every service must agree with the stream'),
  streamMaxMib: integer(1_024, [1, 1_000_000], 'Size limit of the request stream, when Reeve creates it'),
} satisfies SettingSpecs;

export type StoreOptions = SettingsOf<typeof storeSettings> & {
  natsReplicas: number;
  /** For admission, which must go on storing work while the shard count changes: it takes the count from the stream. */
  followsStream?: boolean;
};

/** What Reeve keeps in NATS about UpdateRequests: the stream of work to do, what is failing, and what was done. */
export class RequestStore {
  readonly bus: Bus;
  #shards: number;
  readonly #followsStream: boolean;
  readonly queue: WorkQueue;
  readonly failures: Bucket<FailureEntry>;
  readonly results: Bucket<Result>;

  constructor(bus: Bus, { shards, streamMaxMib, natsReplicas: replicas, followsStream }: StoreOptions) {
    this.bus = bus;
    this.#shards = shards;
    this.#followsStream = followsStream ?? false;
    const adopt = (description: string): void => {
      const layout = parseLayout(description);
      this.#shards = layout.movingTo ?? layout.shards;
    };
    this.queue = new WorkQueue(bus, {
      name: STREAM,
      subjects: REQUEST_SUBJECTS,
      description: describeLayout({ shards }),
      adopt: followsStream ? adopt : undefined,
      maxBytes: streamMaxMib * 2 ** 20,
      replicas,
    });
    this.failures = new Bucket(bus, {
      name: FAILURES_BUCKET,
      description: 'UpdateRequests that are failing',
      format: FORMAT,
      parse: (value) => failureEntrySchema.parse(value),
      replicas,
    });
    this.results = new Bucket(bus, {
      name: RESULTS_BUCKET,
      description: 'What each synchronised result read and wrote',
      format: FORMAT,
      parse: (value) => resultSchema.parse(value),
      replicas,
    });
  }

  get shards(): number {
    return this.#shards;
  }

  /** Waits for NATS, and resolves once the stream and the buckets exist and have this service's format and shards. */
  async open(signal: AbortSignal): Promise<void> {
    await this.bus.awaitConnection(signal);
    await Promise.all([this.queue.ensure(), this.failures.ensure(), this.results.ensure()]);
  }

  /** Resolves once JetStream has stored the request. An admitted event that is sent twice is stored once. */
  async publish(request: UpdateRequest, lane: Lane, timeoutMs?: number): Promise<Position> {
    if (this.#followsStream) await this.queue.ensure();
    const subject = subjectOf(request, lane, this.shards);
    const id = request.event && lane === 'live' ? request.id : undefined;
    return { subject, sequence: await this.queue.publish(subject, JSON.stringify(request), { id, timeoutMs }) };
  }

  consumer(shard: number, lane: Lane): QueueConsumer {
    return new QueueConsumer(this.queue, `${lane}-${shard}`, subjectFilter({ shard, lane }));
  }

  /**
   * Puts a failed request on the retry lane. The caller acknowledges the message that it came from only afterwards, and
   * must be able to once the copy is stored, or an event would run twice: so a missing entry waits for the next attempt.
   * If every message that it came `from` was dropped or woken during the run, it withdraws the copy and rejects.
   */
  async postpone(request: UpdateRequest, failure: Failure, from: readonly Delivery[] = []): Promise<FailingRequest> {
    const taken = new Error('the request was dropped or woken while it ran');
    // A copy can be delivered before it is withdrawn, so none is made of what is known to be gone.
    const gone = await this.#wereRemoved(from, Infinity);
    if (gone && (await this.#wereRemoved(from, (await this.queue.usage()).lastSequence + 1))) throw taken;
    const subject = subjectOf(request, 'retry', this.shards);
    // With the sequence in it, the failure of a woken event does not pass for a repeat of one that was withdrawn.
    const id = request.event && `${request.id}/${failure.attempts}/${from[0]?.message.sequence}`;
    const sequence = await this.queue.publish(subject, JSON.stringify({ ...request, failure }), { id });
    // Asked again now, so that a drop which comes after the answer meets the copy.
    if (await this.#wereRemoved(from, sequence).catch(() => false)) {
      await this.queue.remove(sequence);
      throw taken;
    }
    const entry = failureEntry(request, failure, { subject, sequence });
    await this.failures.put(failureKey(request), entry).catch((error: unknown) => {
      this.bus.log.warn({ id: request.id, problem: messageOf(error) }, 'could not list a failing request');
    });
    return entry;
  }

  /** The message of a failing request, unless it has left the stream. */
  async messageAt({ subject, sequence }: Position): Promise<StoredMessage | undefined> {
    const message = await this.queue.next(subject, sequence);
    return message?.sequence === sequence ? message : undefined;
  }

  /** Makes a failing request due now. False when it is no longer waiting. */
  async wake(entry: Position): Promise<boolean> {
    const message = await this.messageAt(entry);
    return message !== undefined && wakeMessage(this.queue, message);
  }

  /**
   * Publishes a request again on its own shard, if it was published under another shard count, as an admission replica
   * does until it is restarted. When that gives true, the caller takes the message out of the stream.
   */
  async forward({ subject, text }: { subject: string; text: string }): Promise<boolean> {
    const home = reshardedSubject(subject, this.shards);
    if (home === subject) return false;
    await this.queue.publish(home, text);
    return true;
  }

  /** Records a message that no worker can read. With its body in the bucket, it can leave the stream. */
  async setAside(message: Position & { text?: string }, error: string): Promise<void> {
    const { subject, sequence, text: body } = message;
    const since = new Date().toISOString();
    await this.failures.put(`unreadable.${sequence}`, {
      format: FORMAT,
      state: 'unreadable',
      error,
      since,
      subject,
      sequence,
      body,
    });
  }

  /** A sequence that is not below the newest was lost with the stream's storage, and removed by nobody. */
  async #wereRemoved(deliveries: readonly Delivery[], newest: number): Promise<boolean> {
    for (const { request, lane, message } of deliveries) {
      const at = { subject: subjectOf(request, lane, this.shards), sequence: message.sequence };
      if (at.sequence >= newest || (await this.messageAt(at))) return false;
    }
    return deliveries.length > 0;
  }
}
