import type { KubeObject } from '@reeve/api';
import { durationMsOf, holderOf, LEASE, renewedAtOf } from '@reeve/kube';
import { pause } from '@reeve/runtime';
import type { Patient } from './check.ts';

export interface LeaseState {
  holder?: string;
  /** Whether its holder is renewing it. */
  alive: boolean;
}

function looksLapsed(lease: KubeObject): boolean {
  return durationMsOf(lease) > 0 && !(Math.abs(Date.now() - renewedAtOf(lease)) < durationMsOf(lease));
}

/**
 * The Leases of Reeve's namespace, by name. This machine's clock may be wrong, so one that looks lapsed counts as such
 * only if it also stays unchanged for two of its holder's renewals.
 */
export async function readLeases({ kube, names, signal }: Patient): Promise<Map<string, LeaseState>> {
  const list = (): Promise<KubeObject[]> => kube.list({ ...LEASE, namespace: names.namespace });
  let leases = await list();
  const suspects = leases.filter((lease) => lease.metadata.name?.startsWith(`${names.install}-`) && looksLapsed(lease));
  if (suspects.length > 0) {
    await pause((Math.max(...suspects.map(durationMsOf)) * 2) / 5, signal);
    leases = await list();
  }
  const lapsed = new Set(suspects.map(({ metadata }) => metadata.resourceVersion));
  return new Map(
    leases.map((lease) => {
      const { name = '', resourceVersion } = lease.metadata;
      const holder = holderOf(lease);
      return [name, { holder, alive: holder !== undefined && !lapsed.has(resourceVersion) }];
    }),
  );
}
