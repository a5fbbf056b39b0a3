export { callApiServer } from './api-call.ts';
export { EntryData } from './global-context/entry-data.ts';
export { compileEntry, GLOBAL_ENTRY, type EntryPlan, type WatchedResource } from './global-context/entry-plan.ts';
export { makeCall, queryFor, type EntrySources } from './global-context/entry-sources.ts';
export { inputOf, kindLookups, servedKinds, unservedMatches } from './kinds.ts';
export { liveLookups, type LookupSources } from './live-lookups.ts';
export { ObjectCache, withoutManagedFields, type Follow } from './object-cache.ts';
export { SecretValues } from './secret-values.ts';
