import { createHash } from 'node:crypto';

function affinity(shard: number, worker: string): number {
  return createHash('sha256').update(`${shard}/${worker}`).digest().readUInt32BE();
}

/**
 * The worker for each shard, by rendezvous hashing: every worker that sees the same members gets the same answer, and
 * few shards move when the members change. No worker's share is more than one above another's.
 */
export function assignShards(shards: number, workers: readonly string[]): (string | undefined)[] {
  const pairs = workers
    .toSorted()
    .flatMap((worker) =>
      Array.from({ length: shards }, (_, shard) => ({ shard, worker, score: affinity(shard, worker) })),
    );
  const share = Math.floor(shards / workers.length);
  let spare = shards % workers.length;
  const loads = new Map<string, number>();
  const holders = new Array<string | undefined>(shards).fill(undefined);
  for (const { shard, worker } of pairs.sort((a, b) => b.score - a.score)) {
    const load = loads.get(worker) ?? 0;
    if (holders[shard] !== undefined || load > share || (load === share && spare === 0)) continue;
    if (load === share) spare--;
    loads.set(worker, load + 1);
    holders[shard] = worker;
  }
  return holders;
}
