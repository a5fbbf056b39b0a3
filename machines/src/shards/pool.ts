import type { InstallNames } from '@reeve/install';

/** The replicas of one service, which divide some shards among them. */
export interface Pool {
  namespace: string;
  shards: number;
  memberLease(identity: string): string;
  shardLease(shard: number): string;
  /** What `LEASE_ROLE_LABEL` says on each sort of Lease. */
  roles: { member: string; shard: string };
}

export function workerPool({ namespace, leases }: InstallNames, shards: number): Pool {
  const roles = { member: 'worker', shard: 'shard' };
  return { namespace, shards, memberLease: leases.worker, shardLease: leases.shard, roles };
}

export function reporterPool({ namespace, leases }: InstallNames, shards: number): Pool {
  const roles = { member: 'reporter', shard: 'report-shard' };
  return { namespace, shards, memberLease: leases.reporter, shardLease: leases.reportShard, roles };
}
