import type { InstallNames, KyvernoController } from '@reeve/install';
import { LiveHolds } from '@reeve/policies';
import type { Runtime } from '@reeve/runtime';
import type { Watcher } from './watcher.ts';

/** Resolves once it is known what holds the controller's writes. The service is not ready before, and must not write. */
export async function watchHolds(
  controller: KyvernoController,
  { watch, names }: { watch: Watcher; names: InstallNames },
  runtime: Runtime,
): Promise<LiveHolds> {
  const { log, lifetime } = runtime;
  const holds = new LiveHolds(controller, names);
  runtime.requireForReadiness("the pauses and Kyverno's Lease", () => holds.synced);
  holds.subscribe((current) => {
    if (current.length > 0) log.warn({ reasons: current.map(({ reason }) => reason) }, 'writes are held');
    else log.info('writes are no longer held');
  }, lifetime.signal);
  for (const { query, sink } of holds.sources) watch(query, sink, lifetime);
  await holds.changed.until(() => holds.synced, lifetime.signal);
  return holds;
}
