import { installNames, installSettings, type InstallNames } from '@reeve/install';
import { connectKube, kubeSettings, type KubeClient } from '@reeve/kube';
import { runtimeSettings, type Runtime, type SettingsOf } from '@reeve/runtime';
import { standForElection, type Election } from './election.ts';
import { createWatcher, type Watcher } from './watcher.ts';

/** What every service takes. */
export const clusterSettings = { ...runtimeSettings, ...installSettings, ...kubeSettings };

/** A service's place in the cluster. */
export interface Cluster {
  names: InstallNames;
  kube: KubeClient;
  watch: Watcher;
  /** Competes with the service's other replicas for the Lease of this name. */
  elect: (lease: string, lead: Election['lead']) => void;
}

export function joinCluster(settings: SettingsOf<typeof clusterSettings>, runtime: Runtime): Cluster {
  const names = installNames(settings);
  const kube = connectKube(settings, runtime);
  const candidacy = { kube, namespace: names.namespace, durationMs: settings.leaseDuration };
  return {
    names,
    kube,
    watch: createWatcher(kube, settings.watchSilence, runtime),
    elect: (lease, lead) => standForElection({ ...candidacy, lease: () => lease, lead }, runtime),
  };
}
