import type { KubeObject, ObjectRef } from '@reeve/api';
import type { KubeClient } from './client.ts';
import { hasStatus } from './errors.ts';
import { durationMsOf, holderOf, swapLease } from './lease.ts';

export interface LeaseLockOptions {
  ref: ObjectRef;
  identity: string;
  durationMs: number;
  labels?: Record<string, string>;
}

/** The holder gives up this much of its term early, which leaves time for a write that is already on its way. */
const SAFETY_SHARE = 0.2;

/**
 * A Lease that must be renewed. Times are read from this process's monotonic clock and never from the Lease, so
 * clocks need not agree: another's Lease has expired once it was seen unchanged for its whole duration.
 */
export class LeaseLock {
  readonly identity: string;
  readonly #kube: KubeClient;
  readonly #options: LeaseLockOptions;
  #known: KubeObject | undefined;
  #knownSince = 0;
  #heldUntil = 0;

  constructor(kube: KubeClient, options: LeaseLockOptions) {
    this.identity = options.identity;
    this.#kube = kube;
    this.#options = options;
  }

  /** How much longer the holder may act. Zero when the Lease is not held. */
  remainingMs(): number {
    return Math.max(0, this.#heldUntil - performance.now());
  }

  async acquire(signal: AbortSignal): Promise<boolean> {
    const lease = await this.#read(signal);
    const holder = holderOf(lease);
    const taken =
      lease && holder && holder !== this.identity && performance.now() - this.#knownSince < durationMsOf(lease);
    return !taken && this.#write(signal);
  }

  /** False when the Lease now belongs to another, or was deleted. */
  async renew(signal: AbortSignal): Promise<boolean> {
    if (await this.#write(signal)) return true;
    // An earlier renewal may have been stored although its answer never came.
    if (holderOf(await this.#read(signal)) === this.identity && (await this.#write(signal))) return true;
    this.#heldUntil = 0;
    return false;
  }

  async release(signal: AbortSignal): Promise<void> {
    this.#heldUntil = 0;
    const lease = await this.#read(signal);
    if (!lease || holderOf(lease) !== this.identity) return;
    try {
      await this.#kube.within({ signal }).delete(lease);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }

  async #read(signal: AbortSignal): Promise<KubeObject | undefined> {
    const lease = await this.#kube.within({ signal }).get(this.#options.ref);
    if (lease?.metadata.resourceVersion !== this.#known?.metadata.resourceVersion) this.#knownSince = performance.now();
    return (this.#known = lease);
  }

  async #write(signal: AbortSignal): Promise<boolean> {
    const { ref, durationMs, labels } = this.#options;
    const startedAt = performance.now();
    const terms = { holder: this.identity, durationMs, labels };
    const stored = await swapLease(this.#kube.within({ signal }), ref, this.#known, terms);
    if (!stored) return false;
    this.#known = stored;
    this.#heldUntil = startedAt + durationMs * (1 - SAFETY_SHARE);
    return true;
  }
}
