import type { ObjectMeta, ObjectRef } from '@reeve/api';
import { isJsonObject } from '@reeve/json';
import { hasStatus, KindNotServedError, type KubeClient } from '@reeve/kube';

export type OwnerRef = ObjectRef & { uid?: string };

/** A Pod, its Job and that one's CronJob are three. References can also go round in a circle. */
const MAX_GENERATIONS = 6;

/** Takes any metadata, even that of an object that the API server has not checked. */
export function controllerOf({ namespace, ownerReferences }: ObjectMeta): OwnerRef | undefined {
  const owners = Array.isArray(ownerReferences) ? ownerReferences.filter(isJsonObject) : [];
  const { apiVersion, kind, name, uid } = owners.find(({ controller }) => controller === true) ?? {};
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || typeof name !== 'string') return undefined;
  return { apiVersion, kind, namespace, name, uid: typeof uid === 'string' ? uid : undefined };
}

/**
 * Follows controller references upwards, reading each owner live: from a ReplicaSet to its Deployment, say. It stops at
 * an object that has no controller, is gone or may not be read. For an object that was refused, start at `controllerOf`.
 */
export async function topOwnerOf(kube: KubeClient, start: OwnerRef): Promise<OwnerRef> {
  let owner = start;
  for (let generation = 0; generation < MAX_GENERATIONS; generation++) {
    const metadata = await kube.metadataOf(owner).catch((error: unknown) => {
      if (!hasStatus(error, 403) && !(error instanceof KindNotServedError)) throw error;
    });
    if (!metadata) return owner;
    const above = controllerOf(metadata);
    if (!above) return { ...owner, uid: metadata.uid };
    owner = above;
  }
  return owner;
}
