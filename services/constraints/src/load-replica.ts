import { connectBus } from '@reeve/bus';
import { callerReviews } from '@reeve/callers';
import { ConstraintIndex, Grants, NotificationPolicies, Privacy, Workloads } from '@reeve/constraints';
import { denialJournal, RecentDenials } from '@reeve/denials';
import { feedWhileDefined, joinCluster, watchConfiguration, watchPolicies } from '@reeve/machines';
import { Wakeup, type Runtime } from '@reeve/runtime';
import { ConstraintDiscovery } from './discovery/discovery.ts';
import type { Replica } from './replica.ts';
import type { Settings } from './settings.ts';

/** Resolves once the index is complete. It does not wait for NATS. */
export async function loadReplica(settings: Settings, runtime: Runtime): Promise<Replica> {
  const { log, lifetime } = runtime;
  const { signal } = lifetime;
  const cluster = joinCluster(settings, runtime);
  const { names, kube, watch } = cluster;
  const listed = new Wakeup();
  const onListed = (): void => listed.notify();

  const bus = connectBus('constraints', settings, runtime);
  const denials = new RecentDenials();
  void denials.follow(denialJournal(bus, settings.natsReplicas), log, signal);

  const index = new ConstraintIndex();
  const workloads = new Workloads(settings.maxWorkloads, onListed);
  for (const { query, sink } of workloads.feeds) watch(query, sink, lifetime);
  const notificationPolicies = new NotificationPolicies(onListed);
  feedWhileDefined([notificationPolicies], watch, signal);
  const isListed = (): boolean => workloads.synced && notificationPolicies.sink.synced;
  runtime.requireForReadiness('the workloads and NotificationPolicies', isListed);

  const [policies, configuration] = await Promise.all([
    watchPolicies(watch, runtime, settings),
    watchConfiguration(watch, names, runtime),
    listed.until(isListed, signal),
  ]);
  const discovery = new ConstraintDiscovery({ ...cluster, settings, index, policies, configuration }, runtime);
  await discovery.start();

  // Callers' reviews must not queue behind the leader's writes.
  const reviewing = kube.withOwnBudget();
  const grants = new Grants(callerReviews(reviewing), reviewing);
  const privacy = new Privacy({ index, workloads, notificationPolicies, grants });
  return {
    ...cluster,
    settings,
    bus,
    index,
    discovery,
    workloads,
    privacy,
    notificationPolicies,
    policies,
    configuration,
    denials,
  };
}
