import type { KubeObject } from '@reeve/api';
import type { InstallNames, KyvernoController } from '@reeve/install';
import { jsonEquals } from '@reeve/json';
import { Mirror, type Query } from '@reeve/kube';
import { Listeners, Wakeup } from '@reeve/runtime';
import { holdOn, kyvernoHold, pauseHolds, type Hold } from './hold.ts';
import { heldForMs, kyvernoLeaseQuery } from './kyverno-lease.ts';
import { pausesRef, type PausedPolicy } from './pauses.ts';

interface SeenLease {
  resourceVersion: string | undefined;
  /** Absent once the Lease has lapsed. */
  hold?: Hold;
  lapsing?: NodeJS.Timeout;
}

/** What holds one controller's writes now. A service feeds it by watching each of `sources`. */
export class LiveHolds {
  current: readonly Hold[] = [];
  /** Notified after each change, and when a source has been listed. */
  readonly changed = new Wakeup();
  readonly sources: { query: Query; sink: Mirror<Hold[]> | Mirror<SeenLease> }[];
  readonly #controller: KyvernoController;
  readonly #pauses: Mirror<Hold[]>;
  readonly #leases: Mirror<SeenLease>;
  readonly #listeners = new Listeners<[readonly Hold[]]>();

  constructor(controller: KyvernoController, names: Pick<InstallNames, 'namespace' | 'pauses'>) {
    const callbacks = { onChange: () => this.#update(), onListed: () => this.changed.notify() };
    this.#controller = controller;
    this.#pauses = new Mirror({ ...callbacks, project: pauseHolds });
    this.#leases = new Mirror<SeenLease>({ ...callbacks, project: (lease, previous) => this.#see(lease, previous) });
    this.sources = [
      { query: pausesRef(names), sink: this.#pauses },
      { query: kyvernoLeaseQuery(controller), sink: this.#leases },
    ];
  }

  get synced(): boolean {
    return this.sources.every(({ sink }) => sink.synced);
  }

  /** Why the policy's writes are held, if they are. Without a policy: why every write is. */
  reasonFor(policy?: PausedPolicy): string | undefined {
    return holdOn(this.current, policy)?.reason;
  }

  /** Calls `listener` after each change, until the signal aborts. */
  subscribe(listener: (current: readonly Hold[]) => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }

  #see(lease: KubeObject, previous: SeenLease | undefined): SeenLease {
    const { resourceVersion } = lease.metadata;
    if (previous && previous.resourceVersion === resourceVersion) return previous;
    clearTimeout(previous?.lapsing);
    const seen: SeenLease = { resourceVersion };
    const forMs = heldForMs(lease, previous !== undefined, Date.now());
    if (forMs <= 0) return seen;
    seen.hold = kyvernoHold(this.#controller, lease);
    seen.lapsing = setTimeout(() => {
      seen.hold = undefined;
      this.#update();
    }, forMs).unref();
    return seen;
  }

  #update(): void {
    const kyverno = [...this.#leases.entries.values()].flatMap(({ hold }) => hold ?? []);
    const current = [...kyverno, ...[...this.#pauses.entries.values()].flat()];
    const reasons = (holds: readonly Hold[]): string[] => holds.map(({ reason }) => reason);
    if (jsonEquals(reasons(current), reasons(this.current))) return;
    this.current = current;
    this.#listeners.tell(current);
    this.changed.notify();
  }
}
