import type { KubeObject } from '@reeve/api';
import { LEASE_ROLE_LABEL, type InstallNames } from '@reeve/install';
import { holderOf, leaseRef, swapLease, type KubeClient } from '@reeve/kube';

/** One worker's access to the shards' Leases. Every read here is live: a watch could be behind. */
export class ShardLeases {
  readonly #kube: KubeClient;
  readonly #names: InstallNames;
  readonly #identity: string;

  constructor(kube: KubeClient, names: InstallNames, identity: string) {
    this.#kube = kube;
    this.#names = names;
    this.#identity = identity;
  }

  /** Takes the shard if it is free, or if its holder's own Lease is gone. */
  async claim(shard: number, signal: AbortSignal): Promise<boolean> {
    const kube = this.#kube.within({ signal });
    const { namespace, leases } = this.#names;
    const lease = await kube.get(leaseRef(namespace, leases.shard(shard)));
    const holder = holderOf(lease);
    if (holder === this.#identity) return true;
    if (holder !== undefined && (await kube.get(leaseRef(namespace, leases.worker(holder))))) return false;
    return this.#swap(kube, shard, lease, this.#identity);
  }

  async release(shard: number, signal: AbortSignal): Promise<void> {
    const kube = this.#kube.within({ signal });
    const lease = await kube.get(leaseRef(this.#names.namespace, this.#names.leases.shard(shard)));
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
    const ref = leaseRef(this.#names.namespace, this.#names.leases.shard(shard));
    return (await swapLease(kube, ref, expected, { holder, labels: { [LEASE_ROLE_LABEL]: 'shard' } })) !== undefined;
  }
}
