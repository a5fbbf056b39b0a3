import { ObjectCache, type LookupSources } from '@reeve/lookups';
import { GlobalEntries } from './global-entries.ts';
import type { Watcher } from './watcher.ts';

/** A service's sources for `liveLookups`, with their caches kept until the signal aborts. */
export function watchLookupSources(
  live: Omit<LookupSources, 'cache' | 'globalEntries'>,
  watch: Watcher,
  signal: AbortSignal,
): LookupSources & { globalEntries: GlobalEntries } {
  const cache = new ObjectCache((query, sink) => watch(query, sink, { signal }));
  return { ...live, cache, globalEntries: new GlobalEntries(live, watch, signal) };
}
