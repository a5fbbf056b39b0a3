import { Bucket, WorkQueue, type Bus, type StoredMessage } from '@reeve/bus';
import { failureEntrySchema, failureKey, type FailureEntry, type Position } from './failure-entry.ts';
import { describeLayout, parseLayout, requireNoMove } from './layout.ts';
import { FORMAT, parseRequest } from './request.ts';
import { FAILURES_BUCKET, REQUEST_SUBJECTS, reshardedSubject, STREAM } from './subjects.ts';

/** A request is copied before it is removed, and admission goes on publishing, so the stream needs room. */
const FULLEST_PERCENT = 90;

/** Marks the stream as moving, which workers and the reconciler then refuse. */
async function beginMove(queue: WorkQueue, shards: number): Promise<void> {
  const { description, share } = await queue.usage();
  const layout = parseLayout(description);
  const { movingTo } = layout;
  if (movingTo !== shards) requireNoMove(layout);
  if (movingTo === undefined && share * 100 > FULLEST_PERCENT) {
    throw new Error(`the stream ${STREAM} is over ${FULLEST_PERCENT}% full: let the workers drain it first`);
  }
  await queue.redefine(describeLayout({ shards: layout.shards, movingTo: shards }));
}

async function findCopy(queue: WorkQueue, original: StoredMessage, subject: string): Promise<number | undefined> {
  let message = await queue.next(subject, original.sequence + 1);
  while (message && message.text !== original.text) message = await queue.next(subject, message.sequence + 1);
  return message?.sequence;
}

function failureKeyOf({ text }: StoredMessage): string | undefined {
  try {
    const request = parseRequest(text);
    return request.failure && failureKey(request);
  } catch {
    // It moves all the same, and is left for a worker to report.
    return undefined;
  }
}

async function repointFailure(failures: Bucket<FailureEntry>, original: StoredMessage, copy: Position): Promise<void> {
  const key = failureKeyOf(original);
  if (!key) return;
  const entry = await failures.get(key);
  if (entry?.sequence === original.sequence) await failures.put(key, { ...entry, ...copy });
}

/**
 * Changes the stream's shard count, and resolves with the number of requests that it moved. No worker or reconciler
 * may be running, and none can start until it has finished. If it is interrupted, running it again finishes the work.
 */
export async function reshard(bus: Bus, shards: number): Promise<number> {
  const queue = new WorkQueue(bus, { name: STREAM });
  const parse = (value: unknown): FailureEntry => failureEntrySchema.parse(value);
  const failures = new Bucket(bus, { name: FAILURES_BUCKET, format: FORMAT, parse });
  await beginMove(queue, shards);

  let moved = 0;
  let message = await queue.next(REQUEST_SUBJECTS);
  for (; message; message = await queue.next(REQUEST_SUBJECTS, message.sequence + 1)) {
    const subject = reshardedSubject(message.subject, shards);
    if (subject === message.subject) continue;
    // Requests move one at a time and in order, so only the first can have a copy from an interrupted run.
    const copy = moved === 0 ? await findCopy(queue, message, subject) : undefined;
    const sequence = copy ?? (await queue.publish(subject, message.text));
    await repointFailure(failures, message, { subject, sequence });
    await queue.remove(message.sequence);
    moved++;
  }
  await queue.redefine(describeLayout({ shards }));
  return moved;
}
