import { LANES, REQUEST_SUBJECTS, splitSubject, type RequestStore } from '@reeve/requests';
import type { Logger } from '@reeve/runtime';

const MAX_PER_SWEEP = 100;

function hasConsumer(subject: string, shards: number): boolean {
  const { shard, lane, policy } = splitSubject(subject);
  return /^(0|[1-9]\d*)$/.test(shard) && Number(shard) < shards && LANES.some((each) => each === lane) && policy !== '';
}

/** Forwards or sets aside messages on subjects that no consumer reads. Nothing acknowledges those, so they become the stream's oldest. */
export async function sweepStraySubjects(store: RequestStore, log: Logger, signal: AbortSignal): Promise<void> {
  await store.bus.awaitConnection(signal);
  for (let looked = 0, sequence = 1; looked < MAX_PER_SWEEP; looked++) {
    const message = await store.queue.next(REQUEST_SUBJECTS, sequence);
    if (!message) return;
    sequence = message.sequence + 1;
    if (hasConsumer(message.subject, store.shards)) continue;
    if (await store.forward(message)) {
      await store.queue.remove(message.sequence);
      looked--;
      continue;
    }
    const problem = `no worker reads this subject: it must begin reeve.ur.SHARD.LANE, with a shard below ${store.shards}`;
    log.error({ subject: message.subject, problem }, 'cannot read a message: see the bucket reeve-failures');
    await store.setAside(message, problem);
    await store.queue.remove(message.sequence);
  }
}
