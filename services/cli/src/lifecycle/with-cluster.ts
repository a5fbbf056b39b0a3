import { openCluster, type ClusterAccess, type KubeClient } from '@reeve/kube';

/** Runs `task` with a client, and then closes it. */
export async function withCluster(access: ClusterAccess, task: (kube: KubeClient) => Promise<void>): Promise<void> {
  const cluster = openCluster(access, { userAgent: 'reeve-cli' });
  try {
    await task(cluster.kube);
  } finally {
    cluster.close();
  }
}
