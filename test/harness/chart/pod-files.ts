import { mkdir, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { KubeClient } from '@reeve/kube';

async function dataOf(kube: KubeClient, pod, kind: string, name: string): Promise<Record<string, string>> {
  const object = await kube.get({ apiVersion: 'v1', kind, namespace: pod.metadata.namespace, name });
  if (!object) throw new Error(`${pod.metadata.name} needs the ${kind} ${name}`);
  const decode = (value) => (kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value);
  return Object.fromEntries(Object.entries(object.data!).map(([key, value]) => [key, decode(value)]));
}

function required(data: Record<string, string>, key: string): string {
  if (!(key in data)) throw new Error(`there is no key ${key}`);
  return data[key]!;
}

const field = (pod, { fieldPath }) => fieldPath.split('.').reduce((value, key) => value[key], pod);

async function filesOf(kube: KubeClient, pod, source): Promise<[string, string][]> {
  const { secret, configMap, projected, serviceAccountToken, downwardAPI } = source;
  if (projected) return (await Promise.all(projected.sources.map((each) => filesOf(kube, pod, each)))).flat();
  if (downwardAPI) return downwardAPI.items.map((item) => [item.path, field(pod, item.fieldRef)]);
  if (serviceAccountToken) {
    const { status } = await kube.send({
      method: 'POST',
      path: `/api/v1/namespaces/${pod.metadata.namespace}/serviceaccounts/${pod.spec.serviceAccountName}/token`,
      body: { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} },
    });
    return [[serviceAccountToken.path, status.token]];
  }
  const data = await (secret
    ? dataOf(kube, pod, 'Secret', secret.secretName)
    : dataOf(kube, pod, 'ConfigMap', configMap.name));
  return (secret ?? configMap).items?.map((item) => [item.path, required(data, item.key)]) ?? Object.entries(data);
}

/** Puts the Pod's volumes under `root`. A claim's folder, under `claims`, lasts for as long as the claim does. */
export async function mountVolumes(kube: KubeClient, pod, { root, claims, rewrite }): Promise<void> {
  for (const { name, mountPath } of pod.spec.containers[0].volumeMounts) {
    const volume = pod.spec.volumes.find((each) => each.name === name);
    const folder = path.join(root, mountPath);
    if (volume.persistentVolumeClaim) {
      const ref = { namespace: pod.metadata.namespace, name: volume.persistentVolumeClaim.claimName };
      const claim = await kube.get({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...ref });
      const disk = path.join(claims, claim!.metadata.uid!);
      await mkdir(disk, { recursive: true });
      await symlink(disk, folder);
      continue;
    }
    await mkdir(folder, { recursive: true });
    for (const [file, text] of await filesOf(kube, pod, volume))
      await writeFile(path.join(folder, file), rewrite(text));
  }
}

export async function variablesOf(kube: KubeClient, pod): Promise<[string, string][]> {
  async function valueOf({ value = '', valueFrom }): Promise<string> {
    if (!valueFrom) return value;
    if (valueFrom.fieldRef) return field(pod, valueFrom.fieldRef);
    return required(await dataOf(kube, pod, 'Secret', valueFrom.secretKeyRef.name), valueFrom.secretKeyRef.key);
  }
  return Promise.all(pod.spec.containers[0].env.map(async (variable) => [variable.name, await valueOf(variable)]));
}
