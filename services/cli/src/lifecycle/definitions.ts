import { customResourceDefinitions, refOf, type KubeObject } from '@reeve/api';
import type { KubeClient } from '@reeve/kube';

const MANAGED_BY = 'app.kubernetes.io/managed-by';
const REEVE = 'reeve';

async function installDefinition(kube: KubeClient, wanted: KubeObject): Promise<string> {
  const stored = await kube.get(refOf(wanted));
  if (!stored) {
    await kube.create({ ...wanted, metadata: { ...wanted.metadata, labels: { [MANAGED_BY]: REEVE } } });
    return 'created';
  }
  if (stored.metadata.deletionTimestamp) {
    throw new Error(`the CRD ${stored.metadata.name} is being deleted: run this again when it has gone`);
  }
  if (stored.metadata.labels?.[MANAGED_BY] !== REEVE) return 'left alone, since Reeve did not create it';
  const { metadata } = await kube.update({ ...stored, spec: wanted.spec });
  return metadata.resourceVersion === stored.metadata.resourceVersion ? 'unchanged' : 'updated';
}

/** Creates the CRDs that are missing, and updates those that Reeve created. Any other, such as Kyverno's, stays as it is. */
export async function installDefinitions(kube: KubeClient): Promise<void> {
  for (const definition of customResourceDefinitions()) {
    console.log(`CRD ${definition.metadata.name}: ${await installDefinition(kube, definition)}`);
  }
}
