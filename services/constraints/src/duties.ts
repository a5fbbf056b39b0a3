import { setMaxListeners } from 'node:events';
import { serveAdvice } from '@reeve/advice';
import { topOwnerOf } from '@reeve/constraints';
import { OutboundClient, outboundSettings } from '@reeve/outbound';
import { messageOf, repeat, type Lifetime, type Runtime } from '@reeve/runtime';
import { createAdviser } from './advice/adviser.ts';
import { announceViolation, followViolations } from './advice/violations.ts';
import { Correlator } from './correlator/correlator.ts';
import { sightingsInDenial, sightingsInEvent, WARNINGS, type Sighting } from './correlator/sighting.ts';
import { Changes } from './notifier/changes.ts';
import { eventChannel } from './notifier/event-channel.ts';
import { Ledger, ledgerBucket } from './notifier/ledger.ts';
import { notifierMeters, type NotifierMeters } from './notifier/meters.ts';
import { Notifier } from './notifier/notifier.ts';
import { Routes } from './notifier/routes.ts';
import { tokenReader } from './notifier/tokens.ts';
import type { Replica } from './replica.ts';
import { keepReports } from './reports/keep-reports.ts';

/** What outlasts a term. */
interface Office {
  routes: Routes;
  meters: NotifierMeters;
  changes: Changes;
}

/** How long what is on its way may take once a term has ended. The next leader waits for that. */
const DRAIN_MS = 5_000;

function openOffice(replica: Replica, { log, metrics, lifetime }: Runtime): Office {
  const { settings, names, index, workloads, notificationPolicies } = replica;
  const kube = replica.kube.withOwnBudget();
  const meters = notifierMeters(metrics);
  const changes = new Changes({ index, workloads, onDropped: () => meters.lost('queue_full') });
  index.subscribe((change) => changes.note(change), lifetime.signal);
  // The allowlist confines policies. A channel is named by an administrator, and only the blocklist holds for it.
  const outbound = new OutboundClient({ ...settings, httpAllowlist: outboundSettings.httpAllowlist.parse('') });
  const events = eventChannel(kube, names.install);
  const routes = new Routes({
    settings,
    notificationPolicies,
    events,
    outbound,
    readToken: tokenReader(kube, names, log),
    log,
  });
  return { routes, meters, changes };
}

function watchForObjections(
  { index, denials, bus, watch }: Replica,
  correlator: Correlator,
  signal: AbortSignal,
): void {
  const add = (sightings: Sighting[]): void => sightings.forEach((sighting) => correlator.add(sighting));
  const ignore = (): void => undefined;
  const sink = { remove: ignore, beginList: ignore, endList: ignore, reached: ignore };
  watch(WARNINGS, { ...sink, put: (event) => add(sightingsInEvent(event, index)) }, { signal });
  denials.subscribe((denial) => add(sightingsInDenial(denial, index)), signal);
  for (const denial of denials.all()) add(sightingsInDenial(denial, index));
  void followViolations(bus, index, (sighting) => correlator.add(sighting), signal);
}

function keepNotifying(replica: Replica, { routes, meters, changes }: Office, { log }: Runtime, term: Lifetime): void {
  const { bus, settings, privacy } = replica;
  const { signal } = term;
  const sending = new AbortController();
  setMaxListeners(0, sending.signal);
  const notifier = new Notifier({
    routes,
    meters,
    log,
    ledger: new Ledger(ledgerBucket(bus, settings.natsReplicas)),
    audienceOf: (namespace) => privacy.audienceOf(namespace),
    signal: sending.signal,
  });
  const kube = replica.kube.withOwnBudget().within({ signal });
  const correlator = new Correlator({
    topOwnerOf: (start) => topOwnerOf(kube, start),
    notify: (objection) => notifier.notify(objection),
    onDropped: () => meters.lost('queue_full'),
    log,
  });
  watchForObjections(replica, correlator, signal);
  const onError = (error: unknown): void => log.warn({ problem: messageOf(error) }, 'could not tell of a change');
  const tell = (): Promise<never> => changes.tell((change) => notifier.notify(change), signal);
  const feeding = Promise.all([correlator.run(signal), repeat(tell, 0, { signal, onError })]);
  term.onEnd(async () => {
    const giveUp = setTimeout(() => sending.abort(), DRAIN_MS);
    await feeding;
    await notifier.idle();
    clearTimeout(giveUp);
  });
}

/** Every replica answers the advisory webhook. The leader notifies, and keeps the reports. */
export function startDuties(replica: Replica, runtime: Runtime): void {
  const { bus, names, elect } = replica;
  const advise = createAdviser(replica, (sighting) => announceViolation(bus, sighting), runtime.lifetime.signal);
  void serveAdvice(bus, advise, runtime.lifetime.signal);
  const office = openOffice(replica, runtime);
  elect(names.leases.constraints, (term) => {
    keepNotifying(replica, office, runtime, term);
    keepReports(replica, runtime, term);
  });
}
