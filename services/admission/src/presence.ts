import type { KubeObject } from '@reeve/api';
import type { InstallNames } from '@reeve/install';
import { leaseRef, swapLease, type KubeClient } from '@reeve/kube';
import { newIdentity } from '@reeve/machines';
import type { PolicyCache } from '@reeve/policies';
import { messageOf, prerequisite, repeat, type Runtime } from '@reeve/runtime';

export const REPLICA_LABEL = 'reeve.io/admission-replica';
/** JSON: for each kind of policy, the resourceVersion up to which the replica has loaded it. */
export const LOADED_ANNOTATION = 'reeve.io/loaded';

export interface PresenceOptions {
  kube: KubeClient;
  policies: PolicyCache;
  names: InstallNames;
  durationMs: number;
}

/** Changes that come faster than this share a write. */
const REST_MS = 20;

/**
 * Keeps a Lease that tells the leader which policies this replica enforces, and resolves with its name. The replica is
 * not ready before the Lease exists, and keeps it until the steps that were added to the lifetime later have ended.
 */
export async function announcePresence(
  { kube, policies, names, durationMs }: PresenceOptions,
  runtime: Runtime,
): Promise<string> {
  const { lifetime, log } = runtime;
  const holder = newIdentity();
  const ref = leaseRef(names.namespace, names.leases.admissionReplica(holder));
  let lease: KubeObject | undefined;
  let due = false;

  async function write(): Promise<void> {
    due = false;
    const feeds = policies.sources.filter(({ query }) => query.kind !== 'PolicyException');
    const loaded = JSON.stringify(
      Object.fromEntries(feeds.map(({ query, sink }) => [query.kind, sink.resourceVersion])),
    );
    const terms = {
      holder,
      durationMs,
      labels: { [REPLICA_LABEL]: 'true' },
      annotations: { [LOADED_ANNOTATION]: loaded },
    };
    // The leader deletes a Lease that has lapsed.
    lease = (await swapLease(kube, ref, lease, terms)) ?? (await swapLease(kube, ref, await kube.get(ref), terms));
  }

  const wake = (): void => {
    due = true;
    policies.changed.notify();
  };
  policies.subscribe(() => (due = true), lifetime.signal);
  await prerequisite('its Lease', write, runtime);
  const heartbeat = setInterval(wake, durationMs / 3);
  const onError = (error: unknown): void => {
    due = true;
    log.warn({ problem: messageOf(error) }, "could not renew this replica's Lease");
  };
  const { signal } = lifetime;
  const renewing = repeat(() => policies.changed.until(() => due, signal).then(write), REST_MS, { signal, onError });
  lifetime.onEnd(async () => {
    clearInterval(heartbeat);
    await renewing;
    if (lease) await kube.delete(lease).catch(onError);
  });
  return ref.name;
}
