import { randomUUID } from 'node:crypto';
import { objectKey, type ObjectRef } from '@reeve/api';
import type { CompiledPolicy, PolicyRef } from '@reeve/engine';
import { backgroundRules, stillTracks, type StoredPolicy } from '@reeve/policies';
import { FORMAT, requestKey, type Result, type UpdateRequest } from '@reeve/requests';
import type { Claim } from '../outputs/origin.ts';

export interface Wanted {
  policy: PolicyRef;
  trigger: ObjectRef;
  /** The rules to run besides those that ran before. */
  rules: string[];
  /** The trigger as it was listed, cut to what the rules read `under` that version of the policy. */
  listed?: NonNullable<UpdateRequest['listed']> & { under: CompiledPolicy };
}

type ClaimedOutput = { ref: ObjectRef; claims: readonly Claim[] };

/** What earlier runs of one policy and trigger have left. */
export interface EarlierWork {
  key: string;
  result: Result | undefined;
  /** The outputs in the cluster that carry its claim. */
  outputs: readonly ClaimedOutput[];
}

export interface Knowledge {
  /** `undefined` when it is gone. */
  policy: StoredPolicy | undefined;
  earlier: EarlierWork | undefined;
  /** Whether the last version of a rule said that its outputs stay. */
  orphans(rule: string): boolean;
}

export function claimOf({ key }: EarlierWork, { claims }: ClaimedOutput): Claim | undefined {
  return claims.length === 1 ? claims[0] : claims.find((claim) => requestKey(claim) === key);
}

const claimsOf = (earlier: EarlierWork): Claim[] => earlier.outputs.flatMap((output) => claimOf(earlier, output) ?? []);

/** Whether there are outputs to repair or to clean up. Orphans and one-off outputs need neither. */
export function needsAttention(earlier: EarlierWork, policy: CompiledPolicy | undefined): boolean {
  return (
    earlier.result !== undefined ||
    claimsOf(earlier).some(({ rule, fate }) => fate === 'delete' || stillTracks(policy, rule))
  );
}

/** The request of a tick, a change of the policy or a repair, with what is known of the trigger's outputs. */
export function stateRequest(wanted: Wanted, cause: 'sync' | 'tick', known: Knowledge): UpdateRequest {
  const { trigger, rules, listed } = wanted;
  const { policy, earlier } = known;
  const ranBefore = new Set(
    [...(earlier?.result?.rules ?? []), ...(earlier ? claimsOf(earlier) : [])].map(({ rule }) => rule),
  );
  const isGone = (rule: string): boolean =>
    !policy || (!!policy.compiled && backgroundRules(policy.compiled).every(({ name }) => name !== rule));
  const retired = [...ranBefore].filter(isGone).map((rule) => ({ rule, keep: known.orphans(rule) }));
  const recorded = new Set(earlier?.result?.rules.flatMap(({ outputs }) => outputs.map(objectKey)));
  const unrecorded = earlier?.outputs.map(({ ref }) => ref).filter((output) => !recorded.has(objectKey(output))) ?? [];
  // A trigger that a tick finds without outputs is probably new, and may have later versions waiting in the live lane.
  const standsIn = cause === 'sync' && !earlier && listed !== undefined && listed.under === policy?.compiled;
  return {
    format: FORMAT,
    id: randomUUID(),
    createdAt: Date.now(),
    cause,
    policy: { ...wanted.policy, uid: policy?.uid, generation: policy?.generation },
    trigger,
    rules,
    outputs: earlier && unrecorded.length === 0 ? undefined : unrecorded,
    listed: standsIn ? { at: listed.at, version: listed.version, trigger: listed.trigger } : undefined,
    retired: retired.length > 0 ? retired : undefined,
  };
}
