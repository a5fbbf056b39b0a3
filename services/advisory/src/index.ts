import { askAdvice } from '@reeve/advice';
import { busSettings, connectBus } from '@reeve/bus';
import { clusterSettings, joinCluster } from '@reeve/machines';
import { integer, listen, type Service } from '@reeve/runtime';
import { certificateSettings, WebhookCertificates } from '@reeve/webhook-certificates';
import { keepRegistration, watchRegisteredPaths } from './registration.ts';
import { createAdvisoryServer } from './server.ts';

const specs = {
  ...clusterSettings,
  ...busSettings,
  ...certificateSettings,
  advisoryPort: integer(8443, [1, 65_535], 'Port on which the advisory webhook listens'),
};

/** Short of the 5 s for which the API server waits. */
const ADVICE_TIMEOUT_MS = 3_000;
const DRAIN_MS = 1_000;

export const service: Service<typeof specs> = {
  name: 'advisory',
  settings: specs,
  async start(settings, runtime) {
    const { log, lifetime } = runtime;
    const cluster = joinCluster(settings, runtime);
    const { names, kube, watch, elect } = cluster;
    const bus = connectBus('advisory', settings, runtime);
    const site = { install: names.install, namespace: names.namespace, ...names.advisory };
    const certificates = await WebhookCertificates.start({ kube, watch, names: site, settings }, runtime);

    const server = createAdvisoryServer(
      certificates.serving,
      {
        isRegistered: watchRegisteredPaths(cluster, lifetime.signal),
        advise: (request) => askAdvice(bus, request, ADVICE_TIMEOUT_MS),
      },
      runtime,
    );
    certificates.subscribe(() => {
      server.setSecureContext({ cert: certificates.serving.certificate, key: certificates.serving.key });
    }, lifetime.signal);
    await listen(server, { host: settings.listenHost, port: settings.advisoryPort, drainMs: DRAIN_MS }, lifetime);

    elect(names.advisory.lease, (term) => {
      const keeping = keepRegistration({ ...cluster, certificates, log }, term.signal);
      term.onEnd(() => keeping);
    });
  },
};
