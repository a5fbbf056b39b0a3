import { clusterImages } from '@reeve/images';
import { joinCluster, watchConfiguration, watchLookupSources, watchPolicies } from '@reeve/machines';
import { OutboundClient } from '@reeve/outbound';
import { RuleLedger } from '@reeve/policies';
import { InstallKey } from '@reeve/requests';
import { listen, prerequisite, type Lifetime, type Service } from '@reeve/runtime';
import { WebhookCertificates } from '@reeve/webhook-certificates';
import { openEndpoints } from './endpoints.ts';
import { keepEntryStatus } from './leader/entry-status.ts';
import { Registrar } from './leader/registrar.ts';
import { announcePresence } from './presence.ts';
import { settings as specs } from './settings.ts';
import { createWebhookServer } from './webhook-server.ts';

const DRAIN_MS = 1_000;

export const service: Service<typeof specs> = {
  name: 'admission',
  settings: specs,
  async start(settings, runtime) {
    const { log, lifetime } = runtime;
    const { names, kube, watch, elect } = joinCluster(settings, runtime);
    const ledger = new RuleLedger(names.namespace, names.ruleLedger);
    watch(ledger.query, ledger.sink, lifetime);
    const [policies, configuration, key, certificates] = await Promise.all([
      watchPolicies(watch, runtime, settings),
      watchConfiguration(watch, names, runtime),
      prerequisite(
        'the encryption key',
        () => InstallKey.load(kube, names.namespace, names.secrets.requestKey),
        runtime,
      ),
      WebhookCertificates.start({ kube, watch, names, settings }, runtime),
    ]);
    const { http } = new OutboundClient(settings);
    const images = clusterImages({ kube, names }, settings, runtime);
    const lookups = watchLookupSources(
      { kube: kube.withOwnBudget(), http, images, configuration },
      watch,
      lifetime.signal,
    );
    const replica = { settings, names, kube, watch, policies, configuration, ledger, key, lookups };
    const durationMs = settings.leaseDuration;
    const ownLease = await announcePresence({ kube: kube.withOwnBudget(), policies, names, durationMs }, runtime);

    const server = createWebhookServer(certificates.serving, openEndpoints(replica, runtime), runtime);
    certificates.subscribe(() => {
      server.setSecureContext({ cert: certificates.serving.certificate, key: certificates.serving.key });
    }, lifetime.signal);
    await listen(server, { host: settings.listenHost, port: settings.webhookPort, drainMs: DRAIN_MS }, lifetime);

    function lead(term: Lifetime): void {
      const { signal } = term;
      const leader = { ...replica, kube: kube.within({ signal }), certificates, ownLease, log };
      const running = Promise.all([
        new Registrar(leader, signal).run(),
        keepEntryStatus(lookups.globalEntries, leader, signal),
      ]);
      term.onEnd(() => running);
    }
    elect(names.leases.admission, lead);
  },
};
