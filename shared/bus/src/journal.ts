import { messageOf, repeat } from '@reeve/runtime';
import { consumerOpts, DiscardPolicy, nanos, RetentionPolicy, StorageType } from 'nats';
import type { Bus, Session } from './bus.ts';
import { hasCode, JetStreamCode, Provisioned, requireDescription } from './provision.ts';

export interface JournalSpec {
  name: string;
  subject: string;
  /** Stored with the stream. One that was made with another description is refused and left as it is. */
  description: string;
  replicas: number;
  maxBytes: number;
  maxAgeMs: number;
}

async function ensureStream({ manager }: Session, spec: JournalSpec): Promise<void> {
  const { config } = await manager.streams.info(spec.name).catch((error: unknown) => {
    if (!hasCode(error, JetStreamCode.streamNotFound)) throw error;
    return manager.streams.add({
      name: spec.name,
      description: spec.description,
      subjects: [spec.subject],
      retention: RetentionPolicy.Limits,
      storage: StorageType.File,
      discard: DiscardPolicy.Old,
      max_bytes: spec.maxBytes,
      max_age: nanos(spec.maxAgeMs),
      num_replicas: spec.replicas,
    });
  });
  requireDescription(`the stream ${spec.name}`, config.description, spec.description);
}

/** A stream that keeps the latest messages for any number of readers. The oldest make room for new ones. */
export class Journal {
  readonly #bus: Bus;
  readonly #spec: JournalSpec;
  readonly #stream: Provisioned<void>;

  constructor(bus: Bus, spec: JournalSpec) {
    this.#bus = bus;
    this.#spec = spec;
    this.#stream = new Provisioned(bus, `the stream ${spec.name}`, (session) => ensureStream(session, spec));
  }

  async append(text: string): Promise<void> {
    await this.#stream.use((_, { stream }) => stream.publish(this.#spec.subject, text));
  }

  /**
   * Delivers what is stored and then whatever is added, until the signal aborts. After a reconnection it starts from the
   * oldest message again, since the server may have another stream by then. Never rejects.
   */
  follow(receive: (text: string) => void, signal: AbortSignal): Promise<void> {
    const onError = (error: unknown): void =>
      this.#bus.log.warn({ problem: messageOf(error) }, 'cannot follow a stream');
    const round = async (): Promise<void> => {
      await this.#bus.awaitConnection(signal);
      await this.#stream.use((_, session) => this.#followOnce(session, receive, signal));
    };
    return repeat(round, 100, { signal, onError });
  }

  async #followOnce({ stream }: Session, receive: (text: string) => void, signal: AbortSignal): Promise<void> {
    const options = consumerOpts().orderedConsumer().deliverAll().bindStream(this.#spec.name);
    const messages = await stream.subscribe(this.#spec.subject, options);
    const stop = (): void => messages.unsubscribe();
    signal.addEventListener('abort', stop);
    try {
      if (signal.aborted) stop();
      for await (const message of messages) receive(message.string());
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
    }
  }
}
