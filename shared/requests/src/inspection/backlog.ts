import type { WorkQueue } from '@reeve/bus';
import { LANES, type Lane } from '../request.ts';
import { splitSubject, subjectFilter } from '../subjects.ts';

/** Messages by lane, with the shard as the index. */
export type Backlog = Record<Lane, number>[];

/**
 * The cost does not grow with the live and bulk lanes, whose consumers keep count. Subjects are listed where no worker
 * has yet made a consumer, and for the retry lane, whose counters go on counting messages that were woken.
 */
export async function measureBacklog(queue: WorkQueue, shards: number): Promise<Backlog> {
  const counted = await queue.unacknowledged();
  const backlog = Array.from({ length: shards }, () => ({ live: 0, retry: 0, bulk: 0 }));
  for (const lane of LANES) {
    const counts = backlog.map((_, shard) => counted.get(subjectFilter({ shard, lane })));
    if (lane !== 'retry' && !counts.includes(undefined)) {
      backlog.forEach((lanes, shard) => (lanes[lane] = counts[shard] ?? 0));
      continue;
    }
    for (const [subject, count] of Object.entries(await queue.subjects(subjectFilter({ lane })))) {
      const lanes = backlog[Number(splitSubject(subject).shard)];
      if (lanes) lanes[lane] += count;
    }
  }
  return backlog;
}
