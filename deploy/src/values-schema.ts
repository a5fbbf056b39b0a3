import { labelSelectorSchema } from '@reeve/api';
import { busSettings } from '@reeve/bus';
import { registrySettings } from '@reeve/images';
import { installSettings, protectionSettings } from '@reeve/install';
import { exceptionSettings } from '@reeve/policies';
import { reportingSettings } from '@reeve/reporting';
import { storeSettings } from '@reeve/requests';
import type { SettingSpecs } from '@reeve/runtime';
import * as z from 'zod';
import { SERVICES } from './services.ts';

const { strictObject: section } = z;
/** The API server checks what is in these. */
const kubernetesObject = z.looseObject({});
const kubernetesList = z.array(kubernetesObject);
const labels = z.record(z.string(), z.string());
const port = z.int().min(1024).max(65_535);
const count = z.int().min(0).max(10_000);
const enabled = z.boolean();
const optionalName = z.string().regex(/^([a-z]([-a-z0-9]{0,61}[a-z0-9])?)?$/);

/** The chart sets these itself, from values that also reach Services, probes, RBAC or NATS. */
const WIRED = new Set([
  ...Object.keys({ ...installSettings, ...busSettings }),
  ...[
    'kubeconfig',
    'listenHost',
    'httpPort',
    'webhookPort',
    'consolePort',
    'apiPort',
    'advisoryPort',
    'consoleServiceAccount',
  ],
]);

/** The program checks each setting's value, and refuses to start with a bad one. */
function settings(specs: SettingSpecs, without: string[] = []): z.ZodType {
  const free = Object.entries(specs).filter(([key]) => !WIRED.has(key) && !without.includes(key));
  const value = z.union([z.string(), z.number(), z.boolean()]);
  return section(Object.fromEntries(free.map(([key, spec]) => [key, value.describe(spec.description).optional()])));
}

const pod = section({
  priorityClassName: z.string(),
  nodeSelector: labels,
  tolerations: kubernetesList,
  affinity: kubernetesObject,
  topologySpreadConstraints: kubernetesList,
  podAnnotations: labels,
  podLabels: labels,
  podSecurityContext: kubernetesObject,
  extraEnv: z.array(z.looseObject({ name: z.string() })),
  extraVolumes: kubernetesList,
  extraVolumeMounts: kubernetesList,
});
const podSection = pod.partial().extend({ resources: kubernetesObject });
const workload = podSection.extend({ enabled, replicas: count, httpPort: port, hostNetwork: z.boolean().optional() });

/** Every service must agree on the stream, so its settings cannot be given to one alone. */
const service = (name: keyof typeof SERVICES): z.ZodObject =>
  workload.extend({ settings: settings(SERVICES[name].settings, Object.keys(storeSettings)).optional() });

function commonSettings(): z.ZodType {
  const all = Object.values(SERVICES).map((each): SettingSpecs => each.settings);
  const common = Object.entries(SERVICES.worker.settings).filter(([key]) => all.every((specs) => key in specs));
  const agreed = {
    ...storeSettings,
    ...reportingSettings,
    ...exceptionSettings,
    ...protectionSettings,
    ...registrySettings,
  };
  return settings({ ...Object.fromEntries(common), ...agreed });
}

const image = section({
  registry: z.string(),
  repository: z.string().min(1),
  tag: z.string(),
  pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
});
const controller = section({
  serviceAccount: section({ annotations: labels }),
  rbac: section({ extraResources: z.array(z.looseObject({ verbs: z.array(z.string()).min(1) })) }),
});

const names = z.array(z.string());
const resourceFilters = z.array(z.string().regex(/^\[[^,]+,[^,]*,[^,]*\]$/));
const config = section({
  create: z.boolean(),
  resourceFilters: resourceFilters.optional(),
  resourceFiltersInclude: resourceFilters,
  resourceFiltersExclude: resourceFilters,
  excludeGroups: names,
  excludeUsernames: names,
  excludeRoles: names,
  excludeClusterRoles: names,
  defaultRegistry: z.string().min(1),
  enableDefaultRegistryMutation: z.boolean(),
  generateSuccessEvents: z.boolean(),
  successEventActions: z.string(),
  webhooks: section({ namespaceSelector: labelSelectorSchema, objectSelector: labelSelectorSchema }).partial(),
  webhookAnnotations: labels,
  webhookLabels: labels,
  matchConditions: z.array(section({ name: z.string(), expression: z.string() })),
  updateRequestThreshold: z.int().min(1).optional(),
  maxContextSize: z.union([z.string(), z.int().min(0)]),
});

const values = section({
  /** Helm adds this when the chart is another's dependency. */
  global: kubernetesObject.optional(),
  installName: z.string().regex(/^[a-z]([-a-z0-9]{0,28}[a-z0-9])?$/),
  names: section({
    serviceName: optionalName,
    configMapName: optionalName,
    backgroundServiceAccount: optionalName,
    webhookPrefix: optionalName,
    metricPrefix: z.string().regex(/^([a-zA-Z_]\w*)?$/),
  }),
  image,
  imagePullSecrets: z.array(section({ name: z.string() })),
  settings: commonSettings(),
  config,
  pods: pod,
  admission: service('admission').extend({ webhookPort: port, preStopSeconds: z.int().min(1).max(600) }),
  worker: service('worker').extend({
    autoscaling: section({
      enabled,
      minReplicas: count.min(1),
      maxReplicas: count.min(1),
      backlogPerWorker: z.int().min(1),
    }),
  }),
  reconciler: service('reconciler'),
  reports: service('reports'),
  cleanup: service('cleanup'),
  constraints: service('constraints').extend({ apiPort: port }),
  console: service('console').extend({ consolePort: port }),
  advisory: service('advisory').extend({ advisoryPort: port, excludeNamespaces: names }),
  all: workload,
  admissionController: controller,
  backgroundController: controller,
  reportsController: controller,
  cleanupController: controller,
  constraintsController: controller,
  consoleController: controller,
  jobs: podSection,
  crds: section({ install: z.boolean() }),
  nats: podSection.extend({
    image,
    replicas: z.literal([1, 3, 5]),
    storage: section({ size: z.string().min(1), className: z.string() }),
    external: section({
      /** Without credentials, since it is published in a ConfigMap. */
      url: z.string().regex(/^((nats|tls):\/\/[^\s@,]+(,(nats|tls):\/\/[^\s@,]+)*)?$/),
      secretName: z.string(),
      privateCa: z.boolean(),
    }),
  }),
  podDisruptionBudgets: section({ enabled }),
  networkPolicies: section({
    enabled,
    webhookFrom: kubernetesList,
    metricsFrom: kubernetesList,
    consoleFrom: kubernetesList,
    constraintsFrom: kubernetesList,
  }),
  flowSchema: section({ enabled, priorityLevel: z.string().min(1), matchingPrecedence: count.min(2) }),
  monitoring: section({
    serviceMonitor: section({ enabled, interval: z.string().min(1), labels }),
    prometheusRule: section({ enabled, labels }),
    dashboards: section({ enabled, labels }),
  }),
});

/** Refuses a value that the chart would not use, and a setting that the service does not have. */
export const valuesSchema = (): object => z.toJSONSchema(values, { target: 'draft-7' });
