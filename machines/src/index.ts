export type { InspectionEvent } from 'xstate';
export { charts } from './charts/catalogue.ts';
export { statesIn, type Chart, type ChartState, type ChartTransition } from './charts/chart.ts';
export { toMarkdown } from './charts/markdown.ts';
export { toMermaid } from './charts/mermaid.ts';
export { outlineOf, type Outline } from './charts/outline.ts';
export { toStately } from './charts/stately.ts';
export { systemClock, type Clock } from './clock.ts';
export { cleanupScheduleMachine, startCleanupSchedule, type CleanupScheduleActor } from './cleanup-schedule.ts';
export { clusterSettings, joinCluster, type Cluster } from './cluster.ts';
export { watchConfiguration } from './configuration-watch.ts';
export { newIdentity, standForElection } from './election.ts';
export { finished } from './finished.ts';
export { leadershipMachine } from './leadership.ts';
export { policyPassActors, policyPassMachine, type PolicyPassActor } from './policy-pass.ts';
export { shardLeaseMachine, startShardLease, type ShardEffects, type ShardLeaseActor } from './shard-lease.ts';
export { startTicker, tickerMachine } from './ticker.ts';
export {
  updateRequestActors,
  updateRequestMachine,
  type RequestEffects,
  type UpdateRequestActor,
} from './update-request.ts';
export type { AnnouncedState, RequestContext, RunOutcome, Surroundings } from './update-request-setup.ts';
export { watchMachine } from './watch.ts';
export { createWatcher, type Watcher } from './watcher.ts';
export { feedWhileDefined, watchPolicies } from './policy-watch.ts';
export type { GlobalEntries, KeptEntry } from './global-entries.ts';
export { watchLookupSources } from './lookup-sources.ts';
export { globalEntryMachine } from './global-entry.ts';
export { watchHolds } from './holds-watch.ts';
export { joinPool, type ShardWork } from './shards/membership.ts';
export { reporterPool, workerPool } from './shards/pool.ts';
