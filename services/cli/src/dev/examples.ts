import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { refOf, type KubeObject } from '@reeve/api';
import type { InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';
import { FIELD_MANAGER, isAllowed, waitUntil } from '@reeve/local-install';
import { isReady, toStoredPolicy } from '@reeve/policies';
import { packagedFolder } from '@reeve/runtime';
import { parseYamlDocuments } from '@reeve/yaml';

const isPolicy = ({ apiVersion }: KubeObject): boolean => apiVersion.startsWith('kyverno.io/');

/** Applies the examples, and resolves with the names of their policies once those are Ready. */
export async function applyExamples(kube: KubeClient, names: InstallNames, signal: AbortSignal): Promise<string[]> {
  const folder = packagedFolder('../examples');
  const files = (await readdir(folder)).filter((file) => file.endsWith('.yaml'));
  const texts = await Promise.all(files.map((file) => readFile(path.join(folder, file), 'utf8')));
  const objects = texts.flatMap((text) => parseYamlDocuments(text)) as KubeObject[];
  for (const object of objects) if (!isPolicy(object)) await kube.apply(object, FIELD_MANAGER);
  await waitUntil(
    "the examples' role",
    () => isAllowed(kube, names.backgroundUser, { group: '', resource: 'secrets', verb: 'watch' }),
    signal,
  );

  const policies = await Promise.all(objects.filter(isPolicy).map((policy) => kube.apply(policy, FIELD_MANAGER)));
  for (const ref of policies.map(refOf)) {
    await waitUntil(
      `policy ${ref.name} to be Ready`,
      () => kube.get(ref).then((policy) => policy && isReady(toStoredPolicy(policy))),
      signal,
    );
  }
  return policies.map((policy) => refOf(policy).name);
}
