import type { KubeObject } from '@reeve/api';
import { LEASE_ROLE_LABEL } from '@reeve/install';
import { holderOf, leaseRef, swapLease, type KubeClient } from '@reeve/kube';
import type { Pool } from './pool.ts';

/** One member's access to the shards' Leases. Every read here is live: a watch could be behind. */
export class ShardLeases {
  readonly #kube: KubeClient;
  readonly #pool: Pool;
  readonly #identity: string;

  constructor(kube: KubeClient, pool: Pool, identity: string) {
    this.#kube = kube;
    this.#pool = pool;
    this.#identity = identity;
  }

  /** Takes the shard if it is free, or if its holder's own Lease is gone. */
  async claim(shard: number, signal: AbortSignal): Promise<boolean> {
    const kube = this.#kube.within({ signal });
    const pool = this.#pool;
    const lease = await kube.get(leaseRef(pool.namespace, pool.shardLease(shard)));
    const holder = holderOf(lease);
    if (holder === this.#identity) return true;
    if (holder !== undefined && (await kube.get(leaseRef(pool.namespace, pool.memberLease(holder))))) return false;
    return this.#swap(kube, shard, lease, this.#identity);
  }

  async release(shard: number, signal: AbortSignal): Promise<void> {
    const kube = this.#kube.within({ signal });
    const lease = await kube.get(leaseRef(this.#pool.namespace, this.#pool.shardLease(shard)));
    if (holderOf(lease) !== this.#identity) return;
    if (!(await this.#swap(kube, shard, lease, undefined)))
      throw new Error('the Lease changed while it was being released');
  }

  async #swap(
    kube: KubeClient,
    shard: number,
    expected: KubeObject | undefined,
    holder: string | undefined,
  ): Promise<boolean> {
    const ref = leaseRef(this.#pool.namespace, this.#pool.shardLease(shard));
    const labels = { [LEASE_ROLE_LABEL]: this.#pool.roles.shard };
    return (await swapLease(kube, ref, expected, { holder, labels })) !== undefined;
  }
}
