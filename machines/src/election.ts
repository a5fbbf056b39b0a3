import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { LeaseLock, leaseRef, type KubeClient } from '@reeve/kube';
import { messageOf, type Lifetime, type Runtime } from '@reeve/runtime';
import { finished } from './finished.ts';
import { startLeadership } from './leadership.ts';

export interface Election {
  kube: KubeClient;
  namespace: string;
  /** The Lease's name. Candidates compete when it is the same for every identity. */
  lease(identity: string): string;
  labels?: Record<string, string>;
  durationMs: number;
  lead(term: Lifetime, lock: LeaseLock): void;
}

/** Names the Pod, differs for each term, and is legal in a Lease's name. */
export function newIdentity(): string {
  const host = hostname()
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-/, '');
  return `${host.slice(0, 63) || 'host'}-${randomBytes(4).toString('hex')}`;
}

/** Competes for a Lease for as long as the service runs, and gives it up when the service stops. */
export function standForElection(election: Election, { log, lifetime }: Runtime): void {
  const { namespace, durationMs, labels } = election;
  // Renewals must not queue behind the work that they guard.
  const kube = election.kube.withOwnBudget();
  const actor = startLeadership({
    periodMs: durationMs / 5,
    newLock() {
      const identity = newIdentity();
      return new LeaseLock(kube, { ref: leaseRef(namespace, election.lease(identity)), identity, durationMs, labels });
    },
    lead(term, lock) {
      log.info({ lease: election.lease(lock.identity), identity: lock.identity }, 'holding the Lease');
      election.lead(term, lock);
    },
    onError: (error) => log.warn({ problem: messageOf(error) }, 'trouble with the Lease'),
  });
  lifetime.onEnd(() => {
    actor.send({ type: 'STOPPING' });
    return finished(actor);
  });
}
