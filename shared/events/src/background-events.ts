import type { ObjectRef } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import type { EventRecorder } from './event-recorder.ts';
import { policySubject } from './result-events.ts';

/** A generate or mutateExisting rule at work. */
export interface BackgroundRule {
  source: 'generate' | 'mutate';
  policy: PolicyRef & { uid?: string };
  rule: string;
}

type Recorder = Pick<EventRecorder, 'wants' | 'record'>;

/** The rule has written `object`. */
export function recordWrite(recorder: Recorder, { source, policy, rule }: BackgroundRule, object: ObjectRef): void {
  const reason = 'PolicyApplied';
  if (!recorder.wants(reason)) return;
  const onPolicy = { source, reason, regarding: policySubject(policy), related: object } as const;
  if (source === 'mutate')
    return recorder.record({ ...onPolicy, action: 'Resource Mutated', note: 'resource mutated' });
  recorder.record({ ...onPolicy, action: 'Resource Generated', note: 'resource generated' });
  const note = `Created ${object.kind} ${object.name} as a result of applying policy ${policy.name}/${rule || policy.name}`;
  recorder.record({ source, reason, action: 'None', regarding: object, note });
}

/** The message must hold no Secret's value. */
export function recordFailure(
  recorder: Recorder,
  { source, policy, rule }: BackgroundRule,
  trigger: ObjectRef,
  message: string,
): void {
  const note = `policy ${policy.name}${rule && `/${rule}`} error: ${message}`;
  recorder.record({
    source,
    reason: 'PolicyError',
    action: 'None',
    regarding: policySubject(policy),
    related: trigger,
    note,
  });
}
