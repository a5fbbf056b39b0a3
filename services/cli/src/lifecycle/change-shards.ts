import { setTimeout as sleep } from 'node:timers/promises';
import type { Installation } from '@reeve/access';
import type { KubeObject } from '@reeve/api';
import { LEASE_ROLE_LABEL } from '@reeve/install';
import { durationMsOf, LEASE } from '@reeve/kube';
import { reshard, storeSettings } from '@reeve/requests';
import { messageOf, SettingError } from '@reeve/runtime';

const LOOK_EVERY_MS = 250;

export function parseShards(text: string): number {
  try {
    return storeSettings.shards.parse(text);
  } catch (cause) {
    throw new SettingError(`the shard count must be ${messageOf(cause)}`, { cause });
  }
}

/** A process that was killed leaves its Lease behind. Its holder lives if it is renewed before it would expire. */
async function requireStopped({ kube, names }: Installation): Promise<void> {
  const holdsWork = ({ metadata }: KubeObject): boolean =>
    metadata.labels?.[LEASE_ROLE_LABEL] === 'worker' || metadata.name === names.leases.reconciler;
  const list = async (): Promise<KubeObject[]> =>
    (await kube.list({ ...LEASE, namespace: names.namespace })).filter(holdsWork);

  let leases = await list();
  const versions = new Set(leases.map(({ metadata }) => metadata.resourceVersion));
  const expiry = performance.now() + Math.max(0, ...leases.map(durationMsOf));
  while (leases.length > 0 && performance.now() < expiry) {
    await sleep(LOOK_EVERY_MS);
    leases = await list();
    const renewed = leases.find(({ metadata }) => !versions.has(metadata.resourceVersion));
    if (renewed) {
      throw new Error(`stop the workers and the reconciler first: the Lease ${renewed.metadata.name} is still renewed`);
    }
  }
}

export async function changeShards(installation: Installation, shards: number): Promise<void> {
  const bus = await installation.connect('operator');
  await requireStopped(installation);
  const moved = await reshard(bus, shards);
  console.log(`Moved ${moved} request${moved === 1 ? '' : 's'}. Now start every service with --shards ${shards}.`);
}
