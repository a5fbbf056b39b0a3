import { DiscardPolicy, RetentionPolicy, StorageType, type MsgRequest, type StreamInfo } from 'nats';
import type { Bus, Session } from './bus.ts';
import { hasCode, JetStreamCode, Provisioned, requireDescription } from './provision.ts';

export interface WorkQueueSpec {
  name: string;
  subjects: string;
  /** Stored with the stream. One that was made with another description is refused and left as it is. */
  description: string;
  replicas: number;
  maxBytes: number;
  /** Judges the stored description in place of that comparison, and throws to refuse it. */
  adopt?(description: string): void;
}

export interface StoredMessage {
  sequence: number;
  subject: string;
  text: string;
  storedAt: number;
}

export interface QueueUsage {
  description: string;
  lastSequence: number;
  messages: number;
  /** How full the queue is, from 0 to 1. */
  share: number;
}

/** Trying again will not help. */
export class MessageTooLargeError extends Error {}

/** Room for the headers, which count towards the server's limit. */
const HEADER_BYTES = 256;

async function ensureStream({ manager, connection }: Session, spec: WorkQueueSpec, log: Bus['log']): Promise<void> {
  let info: StreamInfo;
  try {
    info = await manager.streams.info(spec.name);
  } catch (error) {
    if (!hasCode(error, JetStreamCode.streamNotFound)) throw error;
    // No per-subject limit: on a replicated work queue it leaves messages stored but never delivered.
    info = await manager.streams.add({
      name: spec.name,
      description: spec.description,
      subjects: [spec.subjects],
      retention: RetentionPolicy.Workqueue,
      storage: StorageType.File,
      discard: DiscardPolicy.New,
      max_bytes: spec.maxBytes,
      num_replicas: spec.replicas,
    });
  }
  if (spec.adopt) spec.adopt(info.config.description ?? '');
  else requireDescription(`the stream ${spec.name}`, info.config.description, spec.description);
  const [major = 0, minor = 0] = (connection.info?.version ?? '').split('.').map(Number);
  if (info.config.num_replicas > 1 && major === 2 && minor < 15) {
    log.warn({ version: connection.info?.version }, 'a replicated work queue can strand messages on NATS before 2.15');
  }
}

/** A JetStream work queue: a message stays until it is acknowledged, and a full queue refuses new ones. */
export class WorkQueue {
  readonly bus: Bus;
  readonly name: string;
  readonly #stream: Provisioned<void>;

  /** Given a name alone, it uses the stream as it finds it, and never creates one. */
  constructor(bus: Bus, spec: WorkQueueSpec | { name: string }) {
    this.bus = bus;
    this.name = spec.name;
    this.#stream = new Provisioned(bus, `the stream ${spec.name}`, async (session) => {
      if ('subjects' in spec) await ensureStream(session, spec, bus.log);
    });
  }

  /** Resolves once the stream exists and fits this service. */
  ensure(): Promise<void> {
    return this.#stream.use(() => Promise.resolve());
  }

  /**
   * Resolves with the message's sequence once it is stored. A repeated `id` is stored once. Never conditional: with an
   * expected sequence, a replicated work queue loses acknowledged messages.
   */
  publish(subject: string, text: string, options: { id?: string; timeoutMs?: number } = {}): Promise<number> {
    return this.#stream.use(async (_, { stream, connection }) => {
      const body = Buffer.from(text);
      const limit = (connection.info?.max_payload ?? Infinity) - HEADER_BYTES;
      if (body.length > limit) {
        throw new MessageTooLargeError(
          `the request takes ${body.length} bytes, and NATS's max_payload allows ${limit}`,
        );
      }
      return (await stream.publish(subject, body, { msgID: options.id, timeout: options.timeoutMs })).seq;
    });
  }

  /** How many messages each subject that matches `filter` holds. */
  subjects(filter: string): Promise<Record<string, number>> {
    return this.#stream.use(
      async (_, { manager }) =>
        (await manager.streams.info(this.name, { subjects_filter: filter })).state.subjects ?? {},
    );
  }

  usage(): Promise<QueueUsage> {
    return this.#stream.use(async (_, { manager }) => {
      const { state, config } = await manager.streams.info(this.name);
      return {
        description: config.description ?? '',
        lastSequence: state.last_seq,
        messages: state.messages,
        share: Math.max(0, state.bytes / config.max_bytes, state.messages / config.max_msgs),
      };
    });
  }

  /** What each consumer has yet to acknowledge, by its filter. Cheap, but advisory: a removed message may linger in it. */
  unacknowledged(): Promise<Map<string, number>> {
    return this.#stream.use(async (_, { manager }) => {
      const counts = new Map<string, number>();
      for await (const { config, num_pending, num_ack_pending } of manager.consumers.list(this.name)) {
        counts.set(config.filter_subject ?? '', num_pending + num_ack_pending);
      }
      return counts;
    });
  }

  /** Gives the queue another description, and removes its consumers. Its messages stay, and are delivered afresh. */
  redefine(description: string): Promise<void> {
    return this.#stream.use(async (_, { manager }) => {
      const consumers: string[] = [];
      for await (const { name } of manager.consumers.list(this.name)) consumers.push(name);
      for (const consumer of consumers) await manager.consumers.delete(this.name, consumer);
      await manager.streams.update(this.name, { description });
    });
  }

  /** The first message at or after `sequence` whose subject matches `filter`. */
  next(filter: string, sequence = 1): Promise<StoredMessage | undefined> {
    return this.#stream.use(async (_, { manager }) => {
      try {
        const message = await manager.streams.getMessage(this.name, {
          seq: sequence,
          next_by_subj: filter,
        } as MsgRequest);
        return {
          sequence: message.seq,
          subject: message.subject,
          text: message.string(),
          storedAt: message.time.getTime(),
        };
      } catch (error) {
        if (hasCode(error, JetStreamCode.noMessageFound)) return undefined;
        throw error;
      }
    });
  }

  /** A message that is already gone is no error. */
  remove(sequence: number): Promise<void> {
    return this.#stream.use(async (_, { manager }) => {
      try {
        await manager.streams.deleteMessage(this.name, sequence, false);
      } catch (error) {
        const gone = hasCode(error, JetStreamCode.deleteFailed) && /no message found|EOF/.test(error.message);
        if (!gone && !hasCode(error, JetStreamCode.sequenceNotFound, JetStreamCode.noMessageFound)) throw error;
      }
    });
  }
}
