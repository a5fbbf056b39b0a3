import { cleanupScheduleMachine } from '../cleanup-schedule.ts';
import { globalEntryMachine } from '../global-entry.ts';
import { leadershipMachine } from '../leadership.ts';
import { policyPassMachine } from '../policy-pass.ts';
import { shardLeaseMachine } from '../shard-lease.ts';
import { tickerMachine } from '../ticker.ts';
import { updateRequestMachine } from '../update-request.ts';
import { watchMachine } from '../watch.ts';
import { chartOf, type Chart } from './chart.ts';

/** Every machine in Reeve. */
export function charts(): Chart[] {
  return [
    chartOf(updateRequestMachine, 'The work of one policy on one trigger, from delivery to acknowledgement.'),
    chartOf(shardLeaseMachine, "One worker's hold on one shard of the stream."),
    chartOf(leadershipMachine, "A Lease that must be renewed: a singleton's leadership, or a worker's sign of life."),
    chartOf(tickerMachine, "The reconciler's clock: a tick when its caches are synced, and then one each period."),
    chartOf(policyPassMachine, "One policy in the reconciler's queue."),
    chartOf(cleanupScheduleMachine, 'The runs of one cleanup or deleting policy.'),
    chartOf(watchMachine, 'Keeps one collection of Kubernetes objects in view.'),
    chartOf(globalEntryMachine, 'Keeps the data of one GlobalContextEntry.'),
  ];
}
