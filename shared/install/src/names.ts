import { matching, toggle, type SettingSpecs, type SettingsOf } from '@reeve/runtime';
import type { NatsUser } from './nats-users.ts';

const dnsLabel = (maxLength: number): { pattern: RegExp; expected: string } => ({
  pattern: new RegExp(`^[a-z]([-a-z0-9]{0,${maxLength - 2}}[a-z0-9])?$`),
  expected: `at most ${maxLength} lower-case letters, digits and dashes, starting with a letter`,
});
const label = dnsLabel(63);

export const installSettings = {
  installName: { ...matching(dnsLabel(30), 'The default for every other name of this installation'), default: 'reeve' },
  namespace: matching(label, "Reeve's own namespace; INSTALL if left out"),
  serviceName: matching(label, 'The Service in front of the webhooks; INSTALL-svc if left out'),
  configMapName: matching(label, 'The ConfigMap that holds the resource filters and the like; INSTALL if left out'),
  backgroundServiceAccount: matching(
    label,
    'The ServiceAccount of the workers; INSTALL-background-controller if left out',
  ),
  cleanupServiceAccount: matching(label, 'The ServiceAccount of cleanup; INSTALL-cleanup-controller if left out'),
  webhookPrefix: matching(label, 'How the names of the webhook configurations begin; INSTALL if left out'),
  metricPrefix: matching(
    { pattern: /^[a-zA-Z_]\w*$/, expected: 'letters, digits and underscores' },
    'How metric names begin; INSTALL if left out',
  ),
} satisfies SettingSpecs;

export const protectionSettings = {
  protectManagedResources: {
    ...toggle(
      false,
      "Let only Reeve's ServiceAccounts write the objects that it generates, and no policy clean them up",
    ),
    alias: 'FLAG_PROTECT_MANAGED_RESOURCES',
  },
} satisfies SettingSpecs;

/** On the Leases of those who share shards, and of the shards: `worker`, `shard`, `reporter` or `report-shard`. */
export const LEASE_ROLE_LABEL = 'reeve.io/lease';

export interface InstallNames {
  install: string;
  namespace: string;
  service: string;
  /** The name by which the API server calls the webhooks. */
  serviceHost: string;
  metricPrefix: string;
  /** Holds the settings that apply live. */
  configMap: string;
  serviceAccounts: { admission: string; background: string; reports: string; cleanup: string; constraints: string };
  console: { serviceAccount: string; viewerRole: string; operatorRole: string };
  /** The optional webhook that only warns. */
  advisory: {
    serviceAccount: string;
    service: string;
    serviceHost: string;
    secrets: { authority: string; certificate: string };
    webhookConfigurations: { advisory: string };
    lease: string;
  };
  /** As it appears in an AdmissionReview. */
  backgroundUser: string;
  webhookConfigurations: Record<
    | 'policies'
    | 'exceptions'
    | 'celExceptions'
    | 'globalContext'
    | 'cleanup'
    | 'ttl'
    | 'resources'
    | 'mutations'
    | 'policyMutations'
    | 'verification',
    string
  >;
  /** The ClusterRole that owns the webhook configurations. They exist only for as long as it does. */
  webhookOwner: string;
  secrets: { authority: string; certificate: string; requestKey: string };
  /** Has the keys `user`, `password` and, when NATS has TLS, `ca.crt`. */
  natsSecret: (user: NatsUser) => string;
  /** The NATS servers that come with the chart. The Secret has the keys `tls.crt`, `tls.key` and `ca.crt`. */
  nats: { service: string; host: string; peersService: string; peersHost: string; tlsSecret: string };
  /** The ConfigMap that tells the CLI where NATS, the console and the constraints API are: see `parseEndpoint`. */
  endpoints: string;
  leases: {
    admission: string;
    admissionReplica: (identity: string) => string;
    cleanup: string;
    constraints: string;
    reconciler: string;
    worker: (identity: string) => string;
    shard: (shard: number) => string;
    reporter: (identity: string) => string;
    reportShard: (shard: number) => string;
  };
  /** The ConfigMap that says since when each rule has been in effect. */
  ruleLedger: string;
  /** The ConfigMap that `reeve pause` writes. It exists only while something is paused. */
  pauses: string;
  /** Namespaces that the webhooks never see, so that Reeve cannot lock a cluster out. */
  exemptNamespaces: string[];
}

export function installNames(
  settings: Partial<SettingsOf<typeof installSettings>> & { installName: string },
): InstallNames {
  const install = settings.installName;
  const { namespace = install, serviceName: service = `${install}-svc`, webhookPrefix = install } = settings;
  const background = settings.backgroundServiceAccount ?? `${install}-background-controller`;
  const serviceHost = `${service}.${namespace}.svc`;
  return {
    install,
    namespace,
    service,
    serviceHost,
    metricPrefix: settings.metricPrefix ?? install.replaceAll('-', '_'),
    configMap: settings.configMapName ?? install,
    serviceAccounts: {
      admission: `${install}-admission-controller`,
      background,
      reports: `${install}-reports-controller`,
      cleanup: settings.cleanupServiceAccount ?? `${install}-cleanup-controller`,
      constraints: `${install}-constraints-controller`,
    },
    console: {
      serviceAccount: `${install}-console`,
      viewerRole: `${install}:console-viewer`,
      operatorRole: `${install}:console-operator`,
    },
    advisory: {
      serviceAccount: `${install}-advisory`,
      service: `${install}-advisory`,
      serviceHost: `${install}-advisory.${namespace}.svc`,
      secrets: { authority: `${install}-advisory-tls-ca`, certificate: `${install}-advisory-tls-pair` },
      webhookConfigurations: { advisory: `${webhookPrefix}-advisory-validating-webhook-cfg` },
      lease: `${install}-advisory-leader`,
    },
    backgroundUser: `system:serviceaccount:${namespace}:${background}`,
    webhookConfigurations: {
      policies: `${webhookPrefix}-policy-validating-webhook-cfg`,
      resources: `${webhookPrefix}-resource-validating-webhook-cfg`,
      exceptions: `${webhookPrefix}-exception-validating-webhook-cfg`,
      celExceptions: `${webhookPrefix}-cel-exception-validating-webhook-cfg`,
      globalContext: `${webhookPrefix}-global-context-validating-webhook-cfg`,
      cleanup: `${webhookPrefix}-cleanup-validating-webhook-cfg`,
      ttl: `${webhookPrefix}-ttl-validating-webhook-cfg`,
      mutations: `${webhookPrefix}-resource-mutating-webhook-cfg`,
      policyMutations: `${webhookPrefix}-policy-mutating-webhook-cfg`,
      verification: `${webhookPrefix}-verify-mutating-webhook-cfg`,
    },
    webhookOwner: `${install}:webhooks`,
    secrets: {
      authority: `${serviceHost}.${install}-tls-ca`,
      certificate: `${serviceHost}.${install}-tls-pair`,
      requestKey: `${install}-request-key`,
    },
    natsSecret: (user) => `${install}-nats-${user}`,
    nats: {
      service: `${install}-nats`,
      host: `${install}-nats.${namespace}.svc`,
      peersService: `${install}-nats-peers`,
      peersHost: `${install}-nats-peers.${namespace}.svc`,
      tlsSecret: `${install}-nats-tls`,
    },
    endpoints: `${install}-endpoints`,
    leases: {
      admission: `${install}-admission-leader`,
      admissionReplica: (identity) => `${install}-admission-replica-${identity}`,
      cleanup: `${install}-cleanup-leader`,
      constraints: `${install}-constraints-leader`,
      reconciler: `${install}-reconciler-leader`,
      worker: (identity) => `${install}-worker-${identity}`,
      shard: (shard) => `${install}-shard-${shard}`,
      reporter: (identity) => `${install}-reporter-${identity}`,
      reportShard: (shard) => `${install}-report-shard-${shard}`,
    },
    ruleLedger: `${install}-rule-ledger`,
    pauses: `${install}-pauses`,
    exemptNamespaces: ['kube-system', namespace],
  };
}
