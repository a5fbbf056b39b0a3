import { ACK_WAIT_MS, runFeed, type QueueMessage } from '@reeve/bus';
import type { ShardWork } from '@reeve/machines';
import {
  decodeBatch,
  LaterBatchError,
  NOTICE_LANES,
  parcelsOf,
  type Notice,
  type NoticeLane,
  type NoticeStream,
} from '@reeve/reporting';
import { messageOf, repeat, type Logger } from '@reeve/runtime';
import type { BulkPacing } from './bulk-pacing.ts';
import type { Filing } from './filing.ts';

export interface NoticeShardOptions {
  stream: NoticeStream;
  filing: Filing;
  pacing: BulkPacing;
  /** Resolves once the writes that are under way have ended. */
  settled(): Promise<void>;
  log: Logger;
}

const WINDOWS = { live: 16, bulk: 2 };
const RETRY_MS = { min: 250, inFlood: 20_000, max: 300_000 };
const SWEEP_PERIOD_MS = 30_000;

/** A shard for as long as this replica holds it. A batch is acknowledged only when its results are in reports, or back in the stream. */
export class NoticeShard implements ShardWork {
  readonly #options: NoticeShardOptions;
  readonly #closing = new AbortController();
  readonly #inHand = new Set<Promise<void>>();

  constructor(shard: number, options: NoticeShardOptions) {
    this.#options = options;
    const { stream, log } = options;
    const { bus } = stream.queue;
    const { signal } = this.#closing;
    const onError = (error: unknown): void => {
      if (bus.connected) log.warn({ shard, problem: messageOf(error) }, 'trouble with the stream of results');
    };
    const awaitConnection = (): Promise<void> => bus.awaitConnection(signal);
    for (const lane of NOTICE_LANES) {
      const consumer = stream.consumer(shard, lane);
      const receive = (message: QueueMessage, settled: () => void): void => {
        const extending = setInterval(() => message.extend(), ACK_WAIT_MS / 3);
        const handled = this.#handle(message, lane)
          .catch(onError)
          .finally(() => {
            clearInterval(extending);
            this.#inHand.delete(handled);
            settled();
          });
        this.#inHand.add(handled);
      };
      void runFeed({ consumer, window: () => WINDOWS[lane], awaitConnection, receive, onError }, signal);
      void repeat(() => awaitConnection().then(() => consumer.rescueStranded()), SWEEP_PERIOD_MS, { signal, onError });
    }
  }

  get isOpen(): boolean {
    return !this.#closing.signal.aborted;
  }

  async drain(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#inHand, this.#options.settled()]);
  }

  abandon(): void {
    this.#closing.abort();
  }

  async #handle(message: QueueMessage, lane: NoticeLane): Promise<void> {
    const { filing, stream, pacing } = this.#options;
    const notices = this.#read(message);
    if (!notices) return;
    if (lane === 'bulk') await pacing.awaitTurn(notices, this.#closing.signal);
    if (!this.isOpen) return message.release();
    const left = await filing.file(notices, lane);
    const original = new Set(notices);
    if (left.length > 0 && left.length === notices.length && left.every((notice) => original.has(notice))) {
      const age = Date.now() - Math.max(...notices.map(({ at }) => at));
      return message.release(
        Math.min(Math.max(age / 2, filing.isResting ? RETRY_MS.inFlood : RETRY_MS.min), RETRY_MS.max),
      );
    }
    await Promise.all(parcelsOf(left, lane).map((parcel) => stream.publish(parcel)));
    message.acknowledge();
  }

  /** One of a later format is left for the release that can read it. Any other that cannot be read is dropped. */
  #read(message: QueueMessage): Notice[] | undefined {
    try {
      return decodeBatch(message.text);
    } catch (error) {
      this.#options.log.warn(
        { sequence: message.sequence, problem: messageOf(error) },
        'cannot read a batch of results',
      );
      if (error instanceof LaterBatchError) message.release(RETRY_MS.max);
      else message.acknowledge();
      return undefined;
    }
  }
}
