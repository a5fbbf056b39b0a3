import { createHash } from 'node:crypto';

function affinity(shard: number, member: string): number {
  return createHash('sha256').update(`${shard}/${member}`).digest().readUInt32BE();
}

/**
 * The member for each shard, by rendezvous hashing: every member that sees the same members gets the same answer, and
 * few shards move when the members change. No member's share is more than one above another's.
 */
export function assignShards(shards: number, members: readonly string[]): (string | undefined)[] {
  const pairs = members
    .toSorted()
    .flatMap((member) =>
      Array.from({ length: shards }, (_, shard) => ({ shard, member, score: affinity(shard, member) })),
    );
  const share = Math.floor(shards / members.length);
  let spare = shards % members.length;
  const loads = new Map<string, number>();
  const holders = new Array<string | undefined>(shards).fill(undefined);
  for (const { shard, member } of pairs.sort((a, b) => b.score - a.score)) {
    const load = loads.get(member) ?? 0;
    if (holders[shard] !== undefined || load > share || (load === share && spare === 0)) continue;
    if (load === share) spare--;
    loads.set(member, load + 1);
    holders[shard] = member;
  }
  return holders;
}
