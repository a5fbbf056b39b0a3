import type { KubeObject } from '@reeve/api';
import { durationMsOf, hasStatus, isNewerVersion, LEASE, Mirror, type KubeClient, type Query } from '@reeve/kube';
import type { StoredPolicy } from '@reeve/policies';
import * as z from 'zod';
import { LOADED_ANNOTATION, REPLICA_LABEL } from '../presence.ts';

interface Peer {
  lease: KubeObject;
  loaded: Record<string, string>;
  /** On this process's monotonic clock. */
  lapsesAt: number;
}

const loadedSchema = z.record(z.string(), z.string());

function toPeer(lease: KubeObject, previous: Peer | undefined): Peer {
  if (previous && previous.lease.metadata.resourceVersion === lease.metadata.resourceVersion) return previous;
  const lapsesAt = performance.now() + durationMsOf(lease);
  try {
    return {
      lease,
      lapsesAt,
      loaded: loadedSchema.parse(JSON.parse(lease.metadata.annotations?.[LOADED_ANNOTATION] ?? '')),
    };
  } catch {
    return { lease, lapsesAt, loaded: {} };
  }
}

/** The other admission replicas, as their Leases show them. */
export class Peers {
  readonly query: Query;
  readonly sink: Mirror<Peer>;
  readonly #ownLease: string;

  constructor(namespace: string, ownLease: string, onChange: () => void) {
    this.#ownLease = ownLease;
    this.query = { ...LEASE, namespace, selector: { matchLabels: { [REPLICA_LABEL]: 'true' } } };
    this.sink = new Mirror({ project: toPeer, onChange, onListed: onChange });
  }

  /** Whether each of them has loaded this version of the policy, or a later one. */
  enforce({ ref, resourceVersion }: StoredPolicy): boolean {
    const isBehind = ({ loaded }: Peer): boolean => isNewerVersion(resourceVersion, loaded[ref.kind] ?? '');
    return this.sink.synced && !this.#others().some(isBehind);
  }

  /** The delete is conditional, so it fails for a replica that has renewed unseen. */
  async removeLapsed(kube: Pick<KubeClient, 'delete'>, now: number): Promise<void> {
    for (const { lease } of this.#others().filter(({ lapsesAt }) => lapsesAt <= now)) {
      await kube.delete(lease).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
    }
  }

  #others(): Peer[] {
    return [...this.sink.entries.values()].filter(({ lease }) => lease.metadata.name !== this.#ownLease);
  }
}
