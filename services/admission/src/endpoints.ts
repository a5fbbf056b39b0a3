import { connectBus, type Bus } from '@reeve/bus';
import type { LiveConfiguration } from '@reeve/configuration';
import { denialJournal, DenialSender } from '@reeve/denials';
import { EventRecorder } from '@reeve/events';
import type { InstallNames } from '@reeve/install';
import { Schemas, type KubeClient } from '@reeve/kube';
import type { LookupSources } from '@reeve/lookups';
import type { Watcher } from '@reeve/machines';
import { exceptionScope, PolicyMeters, type PolicyCache, type RuleLedger } from '@reeve/policies';
import { NoticeStream, ResultSender } from '@reeve/reporting';
import { RequestStore, type InstallKey } from '@reeve/requests';
import { messageOf, type Runtime } from '@reeve/runtime';
import { ResourceReview, ResultFeed, RoleBindings, routeOf, type Endpoint, type ReviewSources } from '@reeve/webhooks';
import { publishWork, type BackgroundSources } from './background-work.ts';
import { checkEndpoints } from './checks/check-endpoints.ts';
import { Publisher } from './publisher.ts';
import { denialOf } from './results/outcome-denials.ts';
import { recordOutcome } from './results/outcome-events.ts';
import { noticeOf } from './results/outcome-notices.ts';
import { observePolicies } from './results/policy-inventory.ts';
import type { Settings } from './settings.ts';

/** What a replica has loaded by the time that it serves. */
export interface Replica {
  settings: Settings;
  names: InstallNames;
  kube: KubeClient;
  watch: Watcher;
  policies: PolicyCache;
  configuration: LiveConfiguration;
  ledger: RuleLedger;
  key: InstallKey;
  lookups: LookupSources;
}

function openFeed({ kube, names, configuration, settings }: Replica, bus: Bus, runtime: Runtime): ResultFeed {
  const feed = new ResultFeed((error) =>
    runtime.log.error({ problem: messageOf(error) }, 'could not pass on a result'),
  );
  const events = new EventRecorder(
    { kube: kube.withOwnBudget(), install: names.install, configuration, settings },
    runtime,
  );
  feed.subscribe((outcome) => recordOutcome(events, outcome));
  const denials = new DenialSender(denialJournal(bus, settings.natsReplicas), runtime);
  feed.subscribe((outcome) => {
    if (outcome.blocked) denials.send(outcome.input.namespace, () => denialOf(outcome));
  });
  if (settings.admissionReports && settings.enableReporting.length > 0) {
    const sender = new ResultSender(new NoticeStream(bus, settings.natsReplicas), settings, runtime);
    feed.subscribe((outcome) => {
      const about = noticeOf(outcome);
      if (about) sender.send(about, outcome.results, 'live');
    });
  }
  return feed;
}

function openPublisher(settings: Settings, bus: Bus, runtime: Runtime): Publisher {
  const store = new RequestStore(bus, { ...settings, followsStream: true });
  return new Publisher(
    store,
    { timeoutMs: settings.publishTimeout, outboxBytes: settings.outboxMib * 2 ** 20 },
    runtime,
  );
}

/** Gives the function that finds what answers on a path. */
export function openEndpoints(replica: Replica, runtime: Runtime): (path: string) => Endpoint | undefined {
  const { settings, names, kube, watch, policies } = replica;
  const { allowHttpInNamespacedPolicies } = settings;
  const checks = checkEndpoints({
    kube,
    schemas: new Schemas(kube),
    names,
    allowHttpInNamespacedPolicies,
    exceptionScope: exceptionScope(settings),
  });
  const bus = connectBus('admission', settings, runtime);
  observePolicies(policies, runtime);
  const background: BackgroundSources = {
    ...replica,
    log: runtime.log,
    backgroundUser: names.backgroundUser,
    exemptNamespaces: names.exemptNamespaces,
    publisher: openPublisher(settings, bus, runtime),
    feed: openFeed(replica, bus, runtime),
  };
  const sources: ReviewSources = {
    ...background,
    ...replica,
    publishWork: (steps, input) => publishWork(steps, input, background),
    meters: new PolicyMeters(policies, runtime),
    roleBindings: new RoleBindings((query, sink) => watch(query, sink, runtime.lifetime)),
    forceFailurePolicyIgnore: settings.forceFailurePolicyIgnore,
    protector: settings.protectManagedResources ? names.namespace : undefined,
  };
  return (path) => {
    const route = routeOf(path);
    return route ? new ResourceReview(route, sources) : checks.get(path);
  };
}
