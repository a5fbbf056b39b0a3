import { kindKey, type KubeObject } from '@reeve/api';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { containersOf, madeAt, objectAt, objectsAt, textAt } from '../fields.ts';
import { isPod, templatePathOf } from '../workload.ts';

// The defaults that the API server has in code and does not publish. An end-to-end test compares them with a dry run.

const FILE_MODE = { defaultMode: 0o644 };
const PROBE = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };

/** Does nothing where there is no object. */
function fill(target: Json | undefined, defaults: JsonObject): void {
  if (isJsonObject(target)) for (const [name, value] of Object.entries(defaults)) target[name] ??= value;
}

function pullPolicyOf(image: string): string {
  const [named = '', digest] = image.split('@');
  const tag = /:([^/:]+)$/.exec(named)?.[1] ?? (digest ? '' : 'latest');
  return image !== '' && tag === 'latest' ? 'Always' : 'IfNotPresent';
}

function defaultContainer(container: JsonObject): void {
  fill(container, {
    imagePullPolicy: pullPolicyOf(textAt(container, 'image')),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  });
  const probes = [container.livenessProbe, container.readinessProbe, container.startupProbe];
  for (const probe of probes) fill(probe, PROBE);
  for (const handler of [...probes, ...Object.values(objectAt(container, 'lifecycle'))])
    fill(objectAt(handler, 'httpGet'), { path: '/', scheme: 'HTTP' });
  for (const variable of objectsAt(container, 'env'))
    fill(objectAt(variable, 'valueFrom', 'fieldRef'), { apiVersion: 'v1' });
}

function defaultVolume(volume: JsonObject): void {
  if (Object.keys(volume).every((name) => name === 'name')) volume.emptyDir = {};
  for (const source of [volume.secret, volume.configMap, volume.downwardAPI, volume.projected]) fill(source, FILE_MODE);
  fill(volume.hostPath, { type: '' });
  fill(objectAt(volume, 'ephemeral', 'volumeClaimTemplate', 'spec'), { volumeMode: 'Filesystem' });
  for (const source of [volume, ...objectsAt(volume, 'projected', 'sources')]) {
    fill(source.serviceAccountToken, { expirationSeconds: 3600 });
    for (const item of objectsAt(source, 'downwardAPI', 'items')) fill(item.fieldRef, { apiVersion: 'v1' });
  }
}

function defaultPodSpec(spec: JsonObject): void {
  fill(spec, {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    securityContext: {},
    terminationGracePeriodSeconds: 30,
  });
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  if (account) spec.serviceAccount = spec.serviceAccountName = account;
  for (const { container } of containersOf(spec)) defaultContainer(container);
  objectsAt(spec, 'volumes').forEach(defaultVolume);
}

/** A template gets none of these. */
function defaultPod(spec: JsonObject): void {
  fill(spec, { enableServiceLinks: true });
  for (const { container } of containersOf(spec)) {
    const { limits } = objectAt(container, 'resources');
    if (isJsonObject(limits)) fill(madeAt(container, 'resources', 'requests'), limits);
    if (spec.hostNetwork) for (const port of objectsAt(container, 'ports')) port.hostPort ??= port.containerPort;
  }
}

function defaultRollout(strategy: JsonObject, rollingUpdate: JsonObject): void {
  fill(strategy, { type: 'RollingUpdate' });
  if (strategy.type === 'RollingUpdate') fill(madeAt(strategy, 'rollingUpdate'), rollingUpdate);
}

function defaultService(spec: JsonObject): void {
  fill(spec, { type: 'ClusterIP', sessionAffinity: 'None' });
  for (const port of objectsAt(spec, 'ports')) port.targetPort ??= port.port;
  if (spec.type !== 'ExternalName') fill(spec, { internalTrafficPolicy: 'Cluster' });
  if (spec.type === 'NodePort' || spec.type === 'LoadBalancer') fill(spec, { externalTrafficPolicy: 'Cluster' });
  if (spec.type === 'LoadBalancer') fill(spec, { allocateLoadBalancerNodePorts: true });
}

function defaultJob(spec: JsonObject): void {
  if (spec.parallelism === undefined) fill(spec, { completions: 1 });
  fill(spec, {
    parallelism: 1,
    backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    completionMode: 'NonIndexed',
    manualSelector: false,
    suspend: false,
    podReplacementPolicy: spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
  });
}

function defaultBinding(binding: KubeObject): void {
  const apiGroup = 'rbac.authorization.k8s.io';
  fill(binding.roleRef, { apiGroup });
  for (const subject of objectsAt(binding, 'subjects'))
    if (subject.kind !== 'ServiceAccount') fill(subject, { apiGroup });
}

function defaultSecret(secret: KubeObject): void {
  fill(secret, { type: 'Opaque' });
  const texts = Object.keys(objectAt(secret, 'stringData'));
  const encoded = texts.map((key) => [key, Buffer.from(textAt(secret, 'stringData', key)).toString('base64')] as const);
  if (encoded.length > 0) secret.data = { ...objectAt(secret, 'data'), ...Object.fromEntries(encoded) };
  delete secret.stringData;
}

function defaultLimitRange(spec: JsonObject): void {
  for (const limit of objectsAt(spec, 'limits').filter(({ type }) => type === 'Container')) {
    limit.default = { ...objectAt(limit, 'max'), ...objectAt(limit, 'default') };
    limit.defaultRequest = { ...objectAt(limit, 'min'), ...limit.default, ...objectAt(limit, 'defaultRequest') };
  }
}

const BY_KIND = new Map<string, (spec: JsonObject, object: KubeObject) => void>(
  Object.entries({
    'Deployment.apps'(spec: JsonObject) {
      fill(spec, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
      defaultRollout(madeAt(spec, 'strategy'), { maxSurge: '25%', maxUnavailable: '25%' });
    },
    'DaemonSet.apps'(spec: JsonObject) {
      fill(spec, { revisionHistoryLimit: 10 });
      defaultRollout(madeAt(spec, 'updateStrategy'), { maxSurge: 0, maxUnavailable: 1 });
    },
    'StatefulSet.apps'(spec: JsonObject) {
      fill(spec, { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: 'OrderedReady', serviceName: '' });
      fill(madeAt(spec, 'persistentVolumeClaimRetentionPolicy'), { whenDeleted: 'Retain', whenScaled: 'Retain' });
      if (!textAt(spec, 'updateStrategy', 'type')) defaultRollout(madeAt(spec, 'updateStrategy'), { partition: 0 });
      for (const claim of objectsAt(spec, 'volumeClaimTemplates')) fill(claim.spec, { volumeMode: 'Filesystem' });
    },
    'ReplicaSet.apps': (spec: JsonObject) => fill(spec, { replicas: 1 }),
    ReplicationController: (spec: JsonObject) => fill(spec, { replicas: 1 }),
    'Job.batch': defaultJob,
    'CronJob.batch': (spec: JsonObject) =>
      fill(spec, {
        concurrencyPolicy: 'Allow',
        suspend: false,
        successfulJobsHistoryLimit: 3,
        failedJobsHistoryLimit: 1,
      }),
    Service: defaultService,
    LimitRange: defaultLimitRange,
    PersistentVolumeClaim: (spec: JsonObject) => fill(spec, { volumeMode: 'Filesystem' }),
    'NetworkPolicy.networking.k8s.io'(spec: JsonObject) {
      fill(spec, { policyTypes: spec.egress ? ['Ingress', 'Egress'] : ['Ingress'] });
      for (const rule of [...objectsAt(spec, 'ingress'), ...objectsAt(spec, 'egress')])
        for (const port of objectsAt(rule, 'ports')) fill(port, { protocol: 'TCP' });
    },
    Namespace(_: JsonObject, { metadata }: KubeObject) {
      if (metadata.name) madeAt(metadata, 'labels')['kubernetes.io/metadata.name'] = metadata.name;
    },
    Secret: (_: JsonObject, secret: KubeObject) => defaultSecret(secret),
    'RoleBinding.rbac.authorization.k8s.io': (_: JsonObject, binding: KubeObject) => defaultBinding(binding),
    'ClusterRoleBinding.rbac.authorization.k8s.io': (_: JsonObject, binding: KubeObject) => defaultBinding(binding),
  }),
);

/** A copy, as a webhook would be sent it. */
export function withDefaults(given: KubeObject): KubeObject {
  const object = structuredClone(given);
  BY_KIND.get(kindKey(object))?.(objectAt(object, 'spec'), object);
  const template = templatePathOf(object);
  if (template) defaultPodSpec(objectAt(object, ...template, 'spec'));
  if (isPod(object)) defaultPod(objectAt(object, 'spec'));
  return object;
}
