import { controllerOf, type ObjectMeta, type OwnerRef } from '@reeve/api';
import { hasStatus, KindNotServedError, type KubeClient } from '@reeve/kube';

/** A Pod, its Job and that one's CronJob are three. References can also go round in a circle. */
const MAX_GENERATIONS = 6;

/** A namespace's tenants write these references, and must not learn through one whether a cluster-scoped object exists. */
async function metadataInNamespace(kube: KubeClient, owner: OwnerRef): Promise<ObjectMeta | undefined> {
  return (await kube.discovery.resolve(owner)).namespaced ? kube.metadataOf(owner) : undefined;
}

/**
 * Follows controller references upwards, reading each owner live: from a ReplicaSet to its Deployment, say. It stops at
 * an object that has no controller, is gone, is cluster-scoped or may not be read. For an object that was refused, start
 * at `controllerOf`.
 */
export async function topOwnerOf(kube: KubeClient, start: OwnerRef): Promise<OwnerRef> {
  let owner = start;
  for (let generation = 0; generation < MAX_GENERATIONS; generation++) {
    const metadata = await metadataInNamespace(kube, owner).catch((error: unknown) => {
      if (!hasStatus(error, 403) && !(error instanceof KindNotServedError)) throw error;
    });
    if (!metadata) return owner;
    const above = controllerOf(metadata);
    if (!above) return { ...owner, uid: metadata.uid };
    owner = above;
  }
  return owner;
}
