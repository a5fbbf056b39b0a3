import { KINDS } from '@reeve/api';
import type { CompiledPolicy, PolicyRef, RuleResult } from '@reeve/engine';
import type { EventRecorder } from './event-recorder.ts';
import type { EventSubject, PolicyEvent } from './policy-event.ts';

/** What policies said of one object. */
export interface Judgement {
  source: PolicyEvent['source'];
  subject: EventSubject;
  /** Their messages must hold no Secret's value. */
  results: readonly RuleResult[];
  /** Whether these results kept the object out. */
  blocked: boolean;
}

type Recorder = Pick<EventRecorder, 'wants' | 'record'>;
type Draft = Omit<PolicyEvent, 'source'>;

const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('/');
const describe = ({ kind, namespace, name }: EventSubject): string => `${kind} ${joined(namespace, name)}`;
const isViolation = ({ status }: RuleResult): boolean => status === 'fail' || status === 'error';

export function policySubject(policy: PolicyRef & { uid?: string }): EventSubject {
  return { ...policy, apiVersion: KINDS.find(({ kind }) => kind === policy.kind)?.apiVersion ?? '' };
}

const subjectOf = ({ ref, uid }: CompiledPolicy): EventSubject => policySubject({ ...ref, uid });

function violationEvents({ policy, rule, status, message }: RuleResult, { subject, blocked }: Judgement): Draft[] {
  const reason = 'PolicyViolation';
  const verdict = `${rule.name && `[${rule.name}] `}${status}${blocked ? ' (blocked)' : ''}`;
  const onPolicy: Draft = {
    reason,
    action: blocked ? 'Resource Blocked' : 'Resource Passed',
    regarding: subjectOf(policy),
    related: subject,
    note: `${describe(subject)}: ${verdict}${message && `; ${message}`}`,
  };
  const note = `policy ${policy.ref.name}/${rule.name} ${status}: ${message}`;
  return blocked ? [onPolicy] : [onPolicy, { reason, action: 'Resource Passed', regarding: subject, note }];
}

function exceptionEvents({ policy, rule, exceptions = [] }: RuleResult, { subject }: Judgement): Draft[] {
  const common = { reason: 'PolicySkipped', action: 'Resource Passed', related: subject } as const;
  const skipped = `resource ${joined(subject.kind, subject.namespace, subject.name)} was skipped from`;
  const names = exceptions.map(({ namespace, name }) => joined(namespace, name)).join(', ');
  return [
    ...exceptions.map((ref) => ({
      ...common,
      regarding: { ...ref, kind: 'PolicyException' },
      note: `${skipped} policy rule ${joined(policy.ref.namespace, policy.ref.name, rule.name)}`,
    })),
    { ...common, regarding: subjectOf(policy), note: `${skipped} rule ${rule.name} due to policy exceptions ${names}` },
  ];
}

function successEvent({ policy, rule }: RuleResult, { subject }: Judgement): Draft {
  const mutated = rule.action.type === 'mutate';
  return {
    reason: 'PolicyApplied',
    action: mutated ? 'Resource Mutated' : 'Resource Passed',
    regarding: subjectOf(policy),
    related: subject,
    note: `${describe(subject)}${mutated ? ' is successfully mutated' : ': pass'}`,
  };
}

/** The first result of each policy whose rules all passed. */
function successesIn(results: readonly RuleResult[]): RuleResult[] {
  const settled = new Set(results.filter(({ status }) => status !== 'pass').map(({ policy }) => policy));
  return results.filter(({ policy }) => !settled.has(policy) && settled.add(policy));
}

/** Records the Events that Kyverno would. Those that are not wanted are not even worded. */
export function recordResults(recorder: Recorder, judgement: Judgement): void {
  const { source, results, subject } = judgement;
  if (subject.name === '') return;
  const drafts: Draft[] = [];
  for (const result of results) {
    if (isViolation(result)) {
      if (recorder.wants('PolicyViolation')) drafts.push(...violationEvents(result, judgement));
    } else if (result.exceptions && result.status === 'skip' && recorder.wants('PolicySkipped')) {
      drafts.push(...exceptionEvents(result, judgement));
    }
  }
  if (recorder.wants('PolicyApplied'))
    drafts.push(...successesIn(results).map((each) => successEvent(each, judgement)));
  for (const draft of drafts) recorder.record({ source, ...draft });
}
