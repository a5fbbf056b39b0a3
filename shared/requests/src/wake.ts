import type { StoredMessage, WorkQueue } from '@reeve/bus';
import { parseRequest } from './request.ts';

/**
 * Makes a message on the retry lane due now, by putting a copy in its place. The copy is stored before the original
 * goes, so nothing is lost, and two who wake it at once make one copy. False when it is no failing request.
 */
export async function wakeMessage(queue: WorkQueue, { subject, sequence, text }: StoredMessage): Promise<boolean> {
  const request = parseRequest(text);
  if (!request.failure) return false;
  // Not this machine's time, which may be ahead of the worker's.
  const woken = { ...request, failure: { ...request.failure, dueAt: request.failure.since } };
  await queue.publish(subject, JSON.stringify(woken), { id: `wake-${sequence}` });
  await queue.remove(sequence);
  return true;
}
