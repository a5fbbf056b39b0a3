import type { KubeObject } from '@reeve/api';
import { isJsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { policyObjectRef, type StoredPolicy } from '@reeve/policies';
import { timetableOf, type Timetable } from './timetable.ts';

async function readLive(kube: KubeClient, policy: StoredPolicy): Promise<KubeObject | undefined> {
  const live = await kube.get(policyObjectRef(policy.ref));
  return live?.metadata.uid === policy.uid ? live : undefined;
}

/** Asks the API server, since a cache may not have the last leader's run. `undefined` when this version must not run. */
export async function readTimetable(kube: KubeClient, policy: StoredPolicy): Promise<Timetable | undefined> {
  const live = await readLive(kube, policy);
  const isCurrent = live?.metadata.generation === policy.generation && !live.metadata.deletionTimestamp;
  return isCurrent ? timetableOf({ ...policy, status: live.status }) : undefined;
}

/** Writes `status.lastExecutionTime`, which holds whole seconds. */
export async function recordRun(kube: KubeClient, policy: StoredPolicy, startedAt: number): Promise<void> {
  const live = await readLive(kube, policy);
  if (!live) return;
  const lastExecutionTime = new Date(startedAt).toISOString().replace(/\.\d+/, '');
  const status = { ...(isJsonObject(live.status) && live.status), lastExecutionTime };
  await kube.update({ ...live, status }, { ref: policyObjectRef(policy.ref), subresource: 'status' });
}
