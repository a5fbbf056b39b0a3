import { deleteRuleOf, readTimetable, recordRun, sweep, timetableOf, type SweepObserver } from '@reeve/deletion';
import { startCleanupSchedule, type CleanupScheduleActor } from '@reeve/machines';
import { describeProblems, isNewVersion, type StoredPolicy } from '@reeve/policies';
import { messageOf } from '@reeve/runtime';
import { guardedClient, isHeld, type Duty } from './duty.ts';

function start(stored: StoredPolicy, observer: SweepObserver, duty: Duty): CleanupScheduleActor | undefined {
  const { key, compiled: policy, problems } = stored;
  const { log, settings } = duty;
  const rule = deleteRuleOf(policy);
  if (!policy || !rule) {
    log.warn({ policy: key, problem: describeProblems(problems) }, 'a policy cannot be run');
    return undefined;
  }
  const search = { ...duty, policy, rule, sparesManaged: settings.protectManagedResources };
  return startCleanupSchedule(
    { dueAt: timetableOf(stored).nextRun, nextRun: rule.action.nextRun },
    {
      read: (signal) => readTimetable(guardedClient(duty, signal), stored),
      sweep: (signal) => sweep({ ...search, kube: guardedClient(duty, signal) }, observer, signal),
      record: (startedAt, signal) => recordRun(guardedClient(duty, signal), stored, startedAt),
      onError: (error) => log.warn({ policy: key, problem: messageOf(error) }, 'a run failed, and will be tried again'),
    },
  );
}

/** Keeps one actor for each policy that is not held, until the term ends. Stopping an actor aborts its run. */
export function keepSchedules(duty: Duty, observerFor: (policy: StoredPolicy) => SweepObserver): void {
  const { policies, holds, signal } = duty;
  const running = new Map<string, { policy: StoredPolicy; actor: CleanupScheduleActor | undefined }>();
  function align(key: string): void {
    const stored = policies.get(key);
    const policy = stored && !signal.aborted && !isHeld(duty, stored.ref) ? stored : undefined;
    const before = running.get(key);
    if (!isNewVersion(policy, before?.policy)) return;
    before?.actor?.stop();
    if (policy) running.set(key, { policy, actor: start(policy, observerFor(policy), duty) });
    else running.delete(key);
  }
  const alignAll = (): void => policies.all().forEach(({ key }) => align(key));
  policies.subscribe((current, previous) => align((current ?? previous)?.key ?? ''), signal);
  holds.subscribe(alignAll, signal);
  signal.addEventListener('abort', alignAll, { once: true });
  alignAll();
}
