import type { InstallNames } from '@reeve/install';
import { holderOf, LEASE, type KubeClient } from '@reeve/kube';
import { storeSettings } from '@reeve/requests';
import { readSettings } from '@reeve/runtime';
import { waitUntil } from './install.ts';
import type { Fleet } from './services.ts';

/** A service is ready before it leads or holds shards. The stack is ready once there is someone for every job. */
export async function awaitRoles(
  kube: KubeClient,
  names: InstallNames,
  { workers, env }: Fleet,
  signal: AbortSignal,
): Promise<void> {
  const configuration = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };
  await waitUntil(
    'the webhooks',
    () => kube.get({ ...configuration, name: names.webhookConfigurations.resources }),
    signal,
  );
  const { shards } = readSettings(storeSettings, {}, env);
  const everyShardIsHeld = async (): Promise<boolean> => {
    const holders = new Map(
      (await kube.list({ ...LEASE, namespace: names.namespace })).map((lease) => [
        lease.metadata.name,
        holderOf(lease),
      ]),
    );
    const ofShards = Array.from({ length: shards }, (_, shard) => holders.get(names.leases.shard(shard)));
    return (
      ofShards.every((holder) => holder && holders.has(names.leases.worker(holder))) &&
      new Set(ofShards).size === Math.min(workers, shards)
    );
  };
  if (workers > 0) await waitUntil('the workers to share the shards', everyShardIsHeld, signal);
}
