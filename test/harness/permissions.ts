import type { KubeObject } from '@reeve/api';
import { aggregationLabel, installNames } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import { remove } from './cluster.ts';
import type { Stack } from './stack.ts';
import { until } from './until.ts';

type Cluster = Pick<Stack, 'kube'>;

const VERBS = ['get', 'list', 'watch', 'create', 'update', 'delete'];

function roleFor(group: string, resource: string): KubeObject {
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: `test-${resource}`, labels: { [aggregationLabel('background')]: 'true' } },
    rules: [{ apiGroups: [group], resources: [resource], verbs: VERBS }],
  };
}

async function workersMayCreate({ kube }: Cluster, group: string, resource: string): Promise<boolean> {
  const user = installNames({ installName: 'reeve' }).backgroundUser;
  const { status } = await kube.create({
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    metadata: {},
    spec: { user, resourceAttributes: { group, resource, verb: 'create' } },
  });
  return (status as JsonObject).allowed === true;
}

/** Lets the workers and the reconciler manage a resource, as a user would. Resolves once that is in effect. */
export async function grant(stack: Cluster, resource: string, group = ''): Promise<void> {
  await stack.kube.apply(roleFor(group, resource), 'test');
  await until(`access to ${resource}`, () => workersMayCreate(stack, group, resource));
}

export async function revoke(stack: Cluster, resource: string, group = ''): Promise<void> {
  await remove(stack, roleFor(group, resource));
  await until(`the loss of ${resource}`, async () => !(await workersMayCreate(stack, group, resource)));
}
