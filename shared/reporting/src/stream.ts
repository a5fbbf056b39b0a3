import { QueueConsumer, WorkQueue, type Bus } from '@reeve/bus';
import { encodeBatch, FORMAT, type Notice } from './notice.ts';

export const REPORTS_STREAM = 'REEVE_REPORTS';
export const REPORT_SHARDS = 8;

/** `bulk` is for fan-outs, whose reports are written at a limited rate. */
export const NOTICE_LANES = ['live', 'bulk'] as const;
export type NoticeLane = (typeof NOTICE_LANES)[number];

const MAX_STREAM_BYTES = 256 * 2 ** 20;
/** Well below NATS's default limit for a message, even if every character takes three bytes. */
const MAX_BATCH_LENGTH = 300_000;

/** A batch of notices on its way to one shard. */
export interface Parcel {
  subject: string;
  text: string;
  notices: number;
}

/** The shard of a resource's UID. This is FNV-1a, since admission computes it for every review. */
export function reportShardOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return ((hash ^ (hash >>> 16)) >>> 0) % REPORT_SHARDS;
}

/** The notices of siblings that have no name yet meet in one shard, which gives each to one of them. */
function shardOfNotice({ subject: { uid, namespace, name }, awaits }: Notice): number {
  return reportShardOf(uid ?? `${namespace}/${awaits?.generateName ?? name}`);
}

const subjectOf = (shard: number | '*', lane: NoticeLane): string => `reeve.reports.${shard}.${lane}`;

function pack(subject: string, notices: readonly Notice[]): Parcel[] {
  if (notices.length === 0) return [];
  const text = encodeBatch(notices);
  if (text.length <= MAX_BATCH_LENGTH || notices.length === 1) return [{ subject, text, notices: notices.length }];
  const half = notices.length >> 1;
  return [...pack(subject, notices.slice(0, half)), ...pack(subject, notices.slice(half))];
}

export function parcelsOf(notices: readonly Notice[], lane: NoticeLane): Parcel[] {
  const byShard = Array.from({ length: REPORT_SHARDS }, (): Notice[] => []);
  for (const notice of notices) byShard[shardOfNotice(notice)]?.push(notice);
  return byShard.flatMap((ofShard, shard) => pack(subjectOf(shard, lane), ofShard));
}

/** The work queue of results that are not in their reports yet. */
export class NoticeStream {
  readonly queue: WorkQueue;

  constructor(bus: Bus, replicas: number) {
    this.queue = new WorkQueue(bus, {
      name: REPORTS_STREAM,
      subjects: 'reeve.reports.>',
      description: `Results for PolicyReports, format ${FORMAT}, ${REPORT_SHARDS} shards`,
      replicas,
      maxBytes: MAX_STREAM_BYTES,
    });
  }

  async publish({ subject, text }: Parcel): Promise<void> {
    await this.queue.publish(subject, text);
  }

  /** How many batches a lane holds. */
  async waiting(lane: NoticeLane): Promise<number> {
    return Object.values(await this.queue.subjects(subjectOf('*', lane))).reduce((sum, count) => sum + count, 0);
  }

  consumer(shard: number, lane: NoticeLane): QueueConsumer {
    return new QueueConsumer(this.queue, `reports-${shard}-${lane}`, subjectOf(shard, lane));
  }
}
