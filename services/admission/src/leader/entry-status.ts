import { refOf } from '@reeve/api';
import { isJsonObject, jsonEquals, type JsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import type { GlobalEntries, KeptEntry } from '@reeve/machines';
import { messageOf, repeat, type Logger } from '@reeve/runtime';
import { replaceStatus, timestamp, withFindings } from '@reeve/policies';

/** Time for a write to come back through the watch. */
const REST_MS = 250;

/** `undefined` when there is nothing new to say. */
function newStatusOf({ object, data, refreshedAt }: KeptEntry): JsonObject | undefined {
  if (data.isLoading) return undefined;
  const stored = isJsonObject(object.status) ? object.status : {};
  const ready = { type: 'Ready', holds: data.problem === undefined, message: data.problem ?? 'Ready' };
  const status = {
    conditions: withFindings(stored.conditions, [ready], object.metadata.generation ?? 0),
    lastRefreshTime: refreshedAt === undefined ? stored.lastRefreshTime : timestamp(refreshedAt),
  };
  return jsonEquals(status, stored) ? undefined : status;
}

/** Says on each GlobalContextEntry whether the leader has its data, until the signal aborts. Never rejects. */
export function keepEntryStatus(
  entries: GlobalEntries,
  { kube, log }: { kube: KubeClient; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  async function round(): Promise<void> {
    await entries.changed.until(() => entries.all().some(newStatusOf), signal);
    const writes = entries.all().map(async (entry) => {
      const status = newStatusOf(entry);
      if (status) await replaceStatus(kube, refOf(entry.object), entry.object.metadata.resourceVersion, status);
    });
    for (const write of await Promise.allSettled(writes)) if (write.status === 'rejected') throw write.reason;
  }
  const onError = (error: unknown): void =>
    log.warn({ problem: messageOf(error) }, "could not write a GlobalContextEntry's status");
  return repeat(round, REST_MS, { signal, onError });
}
