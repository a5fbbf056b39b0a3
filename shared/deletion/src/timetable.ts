import type { CompiledPolicy, DeleteAction, Rule } from '@reeve/engine';
import { isJsonObject } from '@reeve/json';
import type { StoredPolicy } from '@reeve/policies';

/** Times are milliseconds since the epoch. */
export interface Timetable {
  lastRun: number | undefined;
  /** In the past when a run was missed. `undefined` when there will be none. */
  nextRun: number | undefined;
}

export function deleteRuleOf(policy: CompiledPolicy | undefined): Rule<DeleteAction> | undefined {
  return policy?.rules.find((rule): rule is Rule<DeleteAction> => rule.action.type === 'delete');
}

/** The next time on some schedules takes a long search to find, and a stored policy never changes. */
const known = new WeakMap<StoredPolicy, Timetable>();

/** The schedule counts from the last run, or else from the policy's creation. One that is not stored yet counts from now. */
export function timetableOf(policy: StoredPolicy): Timetable {
  const { compiled, status, createdAt = Date.now() } = policy;
  const recorded = isJsonObject(status) ? status.lastExecutionTime : undefined;
  const lastRun = (typeof recorded === 'string' && Date.parse(recorded)) || undefined;
  const timetable = known.get(policy) ?? {
    lastRun,
    nextRun: deleteRuleOf(compiled)?.action.nextRun(lastRun ?? createdAt),
  };
  known.set(policy, timetable);
  return timetable;
}
