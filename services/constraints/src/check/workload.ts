import { kindKey, podTemplatePath, type KubeObject, type UserInfo } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { numberAt, objectAt, textAt } from './fields.ts';

interface Controller {
  /** What owns the Pods, and the ServiceAccount in kube-system that creates them. */
  owner: [apiVersion: string, kind: string, account: string];
  /** How many Pods run at once. `undefined` when that depends on the nodes. */
  count(spec: JsonObject): number | undefined;
}

const replicas = (spec: JsonObject): number => numberAt(spec, 'replicas') ?? 1;
const parallel = (spec: JsonObject): number =>
  Math.min(numberAt(spec, 'parallelism') ?? 1, numberAt(spec, 'completions') ?? Infinity);

const REPLICA_SET: Controller = {
  owner: ['apps/v1', 'ReplicaSet', 'replicaset-controller'],
  count: replicas,
};
const JOB: Controller = { owner: ['batch/v1', 'Job', 'job-controller'], count: parallel };

const CONTROLLERS = new Map<string, Controller>([
  ['Deployment.apps', REPLICA_SET],
  ['ReplicaSet.apps', REPLICA_SET],
  ['StatefulSet.apps', { ...REPLICA_SET, owner: ['apps/v1', 'StatefulSet', 'statefulset-controller'] }],
  ['ReplicationController', { ...REPLICA_SET, owner: ['v1', 'ReplicationController', 'replication-controller'] }],
  ['DaemonSet.apps', { owner: ['apps/v1', 'DaemonSet', 'daemon-set-controller'], count: () => undefined }],
  ['Job.batch', JOB],
  [
    'CronJob.batch',
    {
      ...JOB,
      count: (spec) => parallel(objectAt(spec, 'jobTemplate', 'spec')),
    },
  ],
]);

export const isPod = (object: KubeObject): boolean => kindKey(object) === 'Pod';

/** Empty for a Pod, and `undefined` for a kind that makes none. */
export function templatePathOf(object: KubeObject): string[] | undefined {
  return isPod(object) || CONTROLLERS.has(kindKey(object)) ? podTemplatePath(object.kind) : undefined;
}

export interface Pods {
  pod: KubeObject;
  creator: UserInfo;
  count: number | undefined;
}

/** The Pods that a workload's controller would create. */
export function podsOf(workload: KubeObject): Pods | undefined {
  const controller = CONTROLLERS.get(kindKey(workload));
  if (!controller) return undefined;
  const [apiVersion, kind, account] = controller.owner;
  const template = structuredClone(objectAt(workload, ...podTemplatePath(workload.kind)));
  const { name = '', namespace, uid } = workload.metadata;
  const metadata = {
    ...objectAt(template, 'metadata'),
    name: undefined,
    generateName: `${name}-`,
    namespace,
    ownerReferences: [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }],
  };
  const spec = objectAt(template, 'spec');
  if (kind === 'StatefulSet') spec.subdomain = textAt(workload, 'spec', 'serviceName') || undefined;
  return {
    pod: { apiVersion: 'v1', kind: 'Pod', metadata, spec },
    creator: {
      username: `system:serviceaccount:kube-system:${account}`,
      groups: ['system:serviceaccounts', 'system:serviceaccounts:kube-system', 'system:authenticated'],
    },
    count: controller.count(objectAt(workload, 'spec')),
  };
}
