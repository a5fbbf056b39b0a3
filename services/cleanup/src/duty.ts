import type { LiveConfiguration } from '@reeve/configuration';
import type { PolicyRef } from '@reeve/engine';
import type { InstallNames } from '@reeve/install';
import type { KubeClient, LeaseLock } from '@reeve/kube';
import type { LookupSources } from '@reeve/lookups';
import type { Watcher } from '@reeve/machines';
import type { LiveHolds, PolicyCache } from '@reeve/policies';
import type { Logger } from '@reeve/runtime';
import type { Settings } from './settings.ts';

/** What the leader works with, for one term. */
export interface Duty {
  settings: Settings;
  names: InstallNames;
  kube: KubeClient;
  watch: Watcher;
  http: LookupSources['http'];
  images: LookupSources['images'];
  policies: PolicyCache;
  configuration: LiveConfiguration;
  holds: LiveHolds;
  log: Logger;
  lock: LeaseLock;
  /** Aborts when the term ends. */
  signal: AbortSignal;
}

/** A client that checks the Lease as each write leaves: a process that was frozen learns late that its term is over. */
export function guardedClient({ kube, lock }: Duty, signal: AbortSignal): KubeClient {
  const beforeWrite = (): void => {
    if (lock.remainingMs() <= 0) throw new Error('this replica no longer holds the Lease');
  };
  return kube.within({ signal, beforeWrite });
}

/** Without a policy, whether TTL labels are held. */
export const isHeld = ({ holds }: Duty, policy?: PolicyRef): boolean => holds.reasonFor(policy) !== undefined;
