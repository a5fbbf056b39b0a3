import { PolicyCache } from '@reeve/policies';
import type { Runtime } from '@reeve/runtime';
import type { Watcher } from './watcher.ts';

/** Resolves with a service's policy cache once every policy is loaded. The service is not ready before. */
export async function watchPolicies(watch: Watcher, runtime: Runtime): Promise<PolicyCache> {
  const { signal } = runtime.lifetime;
  const policies = new PolicyCache();
  runtime.requireForReadiness('policies', () => policies.synced);
  for (const { query, sink } of policies.sources) watch(query, sink, { signal });
  await policies.changed.until(() => policies.synced, signal);
  return policies;
}
