import { busSettings, connectBus } from '@reeve/bus';
import { installNames, installSettings } from '@reeve/install';
import { connectKube, kubeSettings } from '@reeve/kube';
import { createWatcher, standForElection, watchConfiguration, watchPolicies } from '@reeve/machines';
import { exceptionSettings, RuleLedger } from '@reeve/policies';
import { InstallKey, RequestStore, storeSettings } from '@reeve/requests';
import { duration, integer, listen, prerequisite, runtimeSettings, type Service } from '@reeve/runtime';
import { loadCertificates, observeCertificates } from './certificates.ts';
import { Registrar } from './leader/registrar.ts';
import { WEBHOOK_PATHS } from './leader/webhook-configurations.ts';
import { Publisher } from './publisher.ts';
import { reviewPolicies } from './reviews/policy-review.ts';
import { reviewResources } from './reviews/resource-review.ts';
import { createWebhookServer } from './webhook-server.ts';

const settings = {
  ...runtimeSettings,
  ...installSettings,
  ...kubeSettings,
  ...busSettings,
  ...storeSettings,
  ...exceptionSettings,
  webhookPort: integer(9443, [1, 65_535], 'Port on which the webhooks listen'),
  publishTimeout: duration('2s', 'How long a webhook waits for NATS to store a request'),
  outboxMib: integer(32, [0, 4_096], 'Memory for admitted requests that wait for NATS'),
};

export const service: Service<typeof settings> = {
  name: 'admission',
  settings,
  async start(config, runtime) {
    const { log, lifetime } = runtime;
    const names = installNames(config);
    const kube = connectKube(config, runtime);
    const store = new RequestStore(connectBus('admission', config, runtime), { ...config, followsStream: true });
    const watch = createWatcher(kube, config.watchSilence, runtime);
    const ledger = new RuleLedger(names.namespace, names.ruleLedger);
    watch(ledger.query, ledger.sink, lifetime);
    const [policies, key, { authority, serving }] = await Promise.all([
      watchPolicies(watch, runtime, config),
      prerequisite(
        'the encryption key',
        () => InstallKey.load(kube, names.namespace, names.secrets.requestKey),
        runtime,
      ),
      prerequisite('certificates', () => loadCertificates(kube, names), runtime),
    ]);
    observeCertificates({ authority, serving }, runtime.metrics);

    const publisher = new Publisher(
      store,
      { timeoutMs: config.publishTimeout, outboxBytes: config.outboxMib * 2 ** 20 },
      runtime,
    );
    const { backgroundUser, exemptNamespaces } = names;
    const configuration = await watchConfiguration(watch, names, runtime);
    const review = { configuration, kube, policies, publisher, key, ledger, log, backgroundUser, exemptNamespaces };
    const reviewers = new Map([
      [WEBHOOK_PATHS.policies, reviewPolicies(kube.discovery)],
      [WEBHOOK_PATHS.Fail, reviewResources('Fail', review)],
      [WEBHOOK_PATHS.Ignore, reviewResources('Ignore', review)],
    ]);
    await listen(
      createWebhookServer(serving, reviewers, runtime),
      { host: config.listenHost, port: config.webhookPort },
      lifetime,
    );

    const election = {
      kube,
      namespace: names.namespace,
      lease: () => names.leases.admission,
      durationMs: config.leaseDuration,
    };
    standForElection(
      {
        ...election,
        lead(term) {
          const options = {
            kube: kube.within({ signal: term.signal }),
            watch,
            policies,
            ledger,
            names,
            authority,
            log,
          };
          const running = new Registrar(options, term.signal).run();
          term.onEnd(() => running);
        },
      },
      runtime,
    );
  },
};
