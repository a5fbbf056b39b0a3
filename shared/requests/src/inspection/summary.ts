import { splitApiVersion, type ObjectRef } from '@reeve/api';
import type { FailingRequest } from '../failure-entry.ts';
import { kindOfPrefix } from '../policy-prefixes.ts';
import type { Lane, UpdateRequest } from '../request.ts';
import { namesOfToken, requestId, splitSubject } from '../subjects.ts';

/** Whether a pending request is running is known only to its worker, which announces it. */
export const REQUEST_STATES = ['parked', 'backoff', 'pending'] as const;
export type RequestState = (typeof REQUEST_STATES)[number];

/** A subject has no version of the trigger's kind. `group` is empty for the core group. */
export type TriggerName = { group: string; kind: string; namespace?: string; name: string };

export interface Parties {
  policy: Pick<UpdateRequest['policy'], 'kind' | 'namespace' | 'name'>;
  trigger: TriggerName;
}

/** The work of one policy on one trigger, however many messages ask for it. */
export interface RequestSummary extends Parties {
  id: string;
  /** `POLICY.TRIGGER`, as in subjects. */
  key: string;
  /** From `namespaceOfRequest`. */
  namespace?: string;
  state: RequestState;
  shard: number;
  lanes: Lane[];
  causes: string[];
  messages: number;
  /** The worst of its failures: each event fails by itself. */
  failure?: FailingRequest;
}

/** The trigger's namespace. A Namespace counts as being in itself, and other cluster-wide triggers are in none. */
export function namespaceOfRequest(trigger: TriggerName | ObjectRef): string | undefined {
  const group = 'group' in trigger ? trigger.group : splitApiVersion(trigger.apiVersion).group;
  return group === '' && trigger.kind === 'Namespace' ? trigger.name : trigger.namespace;
}

export function partiesOf({ policy, trigger }: { policy: Parties['policy']; trigger: ObjectRef }): Parties {
  const { apiVersion, kind, namespace, name } = trigger;
  return {
    policy: { kind: policy.kind, namespace: policy.namespace, name: policy.name },
    trigger: { group: splitApiVersion(apiVersion).group, kind, namespace, name },
  };
}

function splitToken(token: string): { head: string; namespace?: string; name: string } | undefined {
  const [head, first, second, ...rest] = namesOfToken(token) ?? [];
  if (!head || !first || rest.length > 0) return undefined;
  return second ? { head, namespace: first, name: second } : { head, name: first };
}

/** `undefined` when a token was hashed, so that only a body has the names. */
export function partiesOfKey(key: string): Parties | undefined {
  const [policy, trigger] = key.split('.').map(splitToken);
  const policyKind = policy && kindOfPrefix(policy.head, policy.namespace !== undefined);
  if (!policyKind || !trigger) return undefined;
  const [kind = '', ...group] = trigger.head.split('.');
  return {
    policy: { kind: policyKind, namespace: policy.namespace, name: policy.name },
    trigger: { group: group.join('.'), kind, namespace: trigger.namespace, name: trigger.name },
  };
}

export function worstFirst(a: FailingRequest, b: FailingRequest): number {
  return +(b.state === 'parked') - +(a.state === 'parked') || b.attempts - a.attempts;
}

/** What the stream and the failures bucket hold under one key. */
export interface Holding {
  key: string;
  subjects: [subject: string, messages: number][];
  failures: FailingRequest[];
}

/** An entry whose message has left the stream is ignored: a worker sweeps it up later. */
export function groupByKey(subjects: Record<string, number>, failures: Iterable<FailingRequest>): Holding[] {
  const holdings = new Map<string, Holding>();
  for (const [subject, messages] of Object.entries(subjects)) {
    const { key } = splitSubject(subject);
    const holding = holdings.get(key) ?? { key, subjects: [], failures: [] };
    holdings.set(key, holding);
    holding.subjects.push([subject, messages]);
  }
  for (const failure of failures) {
    if (subjects[failure.subject]) holdings.get(splitSubject(failure.subject).key)?.failures.push(failure);
  }
  return [...holdings.values()];
}

export function summarise({ key, subjects, failures }: Holding, parties: Parties): RequestSummary {
  const parts = subjects.map(([subject]) => splitSubject(subject));
  const [failure] = failures.toSorted(worstFirst);
  const lanes = [...new Set(parts.map(({ lane }) => lane as Lane))];
  return {
    id: requestId(key),
    key,
    ...parties,
    namespace: namespaceOfRequest(parties.trigger),
    // A message reaches the retry lane a moment before its entry reaches the bucket.
    state: failure?.state ?? (lanes.includes('retry') ? 'backoff' : 'pending'),
    shard: Number(parts[0]?.shard),
    lanes,
    causes: [...new Set(parts.map(({ cause }) => cause))],
    messages: subjects.reduce((sum, [, count]) => sum + count, 0),
    failure,
  };
}
