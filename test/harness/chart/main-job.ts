import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { refOf, type KubeObject } from '@reeve/api';
import { parseYamlDocuments } from '@reeve/yaml';
import { ROOT } from '../stack.ts';
import { until } from '../until.ts';
import type { ChartCluster } from './cluster.ts';

/** The values that stand in for the pull-secret example's own ClusterRole. */
export const MAY_COPY_SECRETS = {
  backgroundController: {
    rbac: {
      extraResources: [
        { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'watch', 'create', 'update', 'delete'] },
      ],
    },
  },
};

/** Applies an example without any role that it holds, and waits until its policy is Ready. */
export async function applyExample({ kube }: ChartCluster, name: string): Promise<void> {
  const objects = parseYamlDocuments(await readFile(path.join(ROOT, `examples/${name}.yaml`), 'utf8')) as KubeObject[];
  for (const object of objects.filter(({ kind }) => kind !== 'ClusterRole')) {
    await until(`${object.kind} to be accepted`, () => kube.apply(object, 'test'));
  }
  const policy = refOf(objects.find(({ kind }) => kind === 'ClusterPolicy')!);
  await until(`${name} to be Ready`, async () =>
    (await kube.get(policy))!.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
  );
}

export const createNamespace = ({ kube }: ChartCluster, name: string) =>
  kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

export const defaultDeny = (namespace: string) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  namespace,
  name: 'default-deny',
});

export const pullSecret = (namespace: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  namespace,
  name: 'registry-credentials',
});

export const generated = ({ kube }: ChartCluster, ref: Parameters<typeof kube.get>[0]) =>
  until(`${ref.kind} ${ref.namespace}/${ref.name}`, () => kube.get(ref), 60_000);

export const webhookConfigurations = async ({ kube }: ChartCluster) => {
  const kinds = ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'];
  return (
    await Promise.all(kinds.map((kind) => kube.list({ apiVersion: 'admissionregistration.k8s.io/v1', kind })))
  ).flat();
};
