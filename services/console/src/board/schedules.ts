import { timetableOf } from '@reeve/deletion';
import type { InstallNames } from '@reeve/install';
import { feedWhileDefined, type Watcher } from '@reeve/machines';
import { DELETING_KINDS, describeProblems, LiveHolds, PolicyCache } from '@reeve/policies';
import type { ScheduleRow } from '../protocol.ts';

/** Follows the cleanup and deleting policies. Their status says all that the cleanup service knows of their runs. */
export class Schedules {
  readonly #policies = new PolicyCache({}, DELETING_KINDS);
  readonly #holds: LiveHolds;

  constructor(watch: Watcher, names: InstallNames, signal: AbortSignal) {
    this.#holds = new LiveHolds('cleanup', names);
    for (const { query, sink } of this.#holds.sources) watch(query, sink, { signal });
    feedWhileDefined(this.#policies.sources, watch, signal);
  }

  /** The soonest first. */
  rows(): ScheduleRow[] {
    const rows = this.#policies.all().map((stored) => {
      const { ref: policy, spec, problems } = stored;
      return {
        policy,
        schedule: typeof spec.schedule === 'string' ? spec.schedule : '',
        ...timetableOf(stored),
        obstacle: describeProblems(problems) || this.#holds.reasonFor(policy),
      };
    });
    return rows.sort((a, b) => (a.nextRun ?? Number.MAX_VALUE) - (b.nextRun ?? Number.MAX_VALUE));
  }
}
