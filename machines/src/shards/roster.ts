import type { KubeObject } from '@reeve/api';
import { LEASE_ROLE_LABEL } from '@reeve/install';
import { durationMsOf, hasStatus, holderOf, LEASE, Mirror, type KubeClient, type Query } from '@reeve/kube';
import type { Pool } from './pool.ts';

interface Sighting {
  lease: KubeObject;
  /** On this process's monotonic clock. */
  seenAt: number;
}

/** The members that are alive, as their Leases show. */
export class Roster {
  readonly query: Query;
  readonly sink: Mirror<Sighting>;
  readonly #kube: KubeClient;
  readonly #memberRole: string;

  /** `onChange` is called when a member comes or goes, or a shard changes hands; not for renewals. */
  constructor(kube: KubeClient, { namespace, roles }: Pool, onChange: () => void) {
    this.#kube = kube;
    this.#memberRole = roles.member;
    this.query = {
      ...LEASE,
      namespace,
      selector: { matchExpressions: [{ key: LEASE_ROLE_LABEL, operator: 'In', values: Object.values(roles) }] },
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

  members(): string[] {
    return this.#memberLeases().flatMap(({ lease }) => holderOf(lease) ?? []);
  }

  /**
   * Deletes the Leases of members that have stopped renewing. The delete is conditional, so it fails for a member that
   * has renewed unseen; and once it succeeds, that member can never renew again.
   */
  async removeExpired(): Promise<void> {
    for (const sighting of this.#memberLeases()) {
      if (performance.now() - sighting.seenAt < durationMsOf(sighting.lease)) continue;
      try {
        await this.#kube.delete(sighting.lease);
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    }
  }

  #memberLeases(): Sighting[] {
    const sightings = [...this.sink.entries.values()];
    return sightings.filter(({ lease }) => lease.metadata.labels?.[LEASE_ROLE_LABEL] === this.#memberRole);
  }
}
