import type { KubeObject } from '@reeve/api';
import { LEASE_ROLE_LABEL } from '@reeve/install';
import { durationMsOf, hasStatus, holderOf, LEASE, Mirror, type KubeClient, type Query } from '@reeve/kube';

interface Sighting {
  lease: KubeObject;
  /** On this process's monotonic clock. */
  seenAt: number;
}

const isWorker = ({ lease }: Sighting): boolean => lease.metadata.labels?.[LEASE_ROLE_LABEL] === 'worker';

/** The workers that are alive, as their Leases show. */
export class Roster {
  readonly query: Query;
  readonly sink: Mirror<Sighting>;
  readonly #kube: KubeClient;

  /** `onChange` is called when a worker comes or goes, or a shard changes hands; not for renewals. */
  constructor(kube: KubeClient, namespace: string, onChange: () => void) {
    this.#kube = kube;
    this.query = {
      ...LEASE,
      namespace,
      selector: { matchExpressions: [{ key: LEASE_ROLE_LABEL, operator: 'Exists' }] },
    };
    this.sink = new Mirror({
      project: (lease, previous) =>
        previous && previous.lease.metadata.resourceVersion === lease.metadata.resourceVersion
          ? previous
          : { lease, seenAt: performance.now() },
      onChange: (_, current, previous) => {
        if (this.sink.synced && holderOf(current?.lease) !== holderOf(previous?.lease)) onChange();
      },
      onListed: onChange,
    });
  }

  workers(): string[] {
    return [...this.sink.entries.values()].filter(isWorker).flatMap(({ lease }) => holderOf(lease) ?? []);
  }

  /**
   * Deletes the Leases of workers that have stopped renewing. The delete is conditional, so it fails for a worker that
   * has renewed unseen; and once it succeeds, that worker can never renew again.
   */
  async removeExpired(): Promise<void> {
    for (const sighting of this.sink.entries.values()) {
      if (!isWorker(sighting) || performance.now() - sighting.seenAt < durationMsOf(sighting.lease)) continue;
      try {
        await this.#kube.delete(sighting.lease);
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    }
  }
}
