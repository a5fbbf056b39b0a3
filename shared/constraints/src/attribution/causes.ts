import type { Denial } from '@reeve/denials';
import { isJsonObject } from '@reeve/json';
import type { Constraint } from '../constraint.ts';
import { readRefusal, type Refusal } from './refusal.ts';

/** A constraint that refused a request, and what it said. */
export interface Cause {
  constraint: Constraint;
  reason: string;
}

const MAX_RULE_NAME_LENGTH = 63;

/** The record of a rule also stands for the rules that autogen made from it. */
function isRule({ part = '' }: Constraint, rule: string): boolean {
  return ['', 'autogen-', 'autogen-cronjob-'].some((prefix) => (prefix + part).slice(0, MAX_RULE_NAME_LENGTH) === rule);
}

function isNamedBy(refusal: Refusal, constraint: Constraint): boolean {
  const { adapter, source, part, details } = constraint;
  switch (refusal.by) {
    case 'quota':
      return adapter === 'resourcequota' && source.name === refusal.name;
    case 'limitRange': {
      const bounds = adapter === 'limitrange' && details.type === refusal.type && details[refusal.bound];
      return isJsonObject(bounds) && bounds[refusal.resource] === refusal.limit;
    }
    case 'podSecurity':
      return adapter === 'podsecurity' && part === 'enforce';
    case 'admissionPolicy':
      return (
        adapter === 'validatingadmissionpolicy' && source.name === refusal.name && part === (refusal.binding ?? part)
      );
    case 'webhook':
      return adapter === 'webhookconfig' && part === refusal.name;
    case 'gatekeeper':
      return adapter === 'gatekeeper' && source.name === refusal.name;
    case 'policy': {
      const { kinds, name, rule } = refusal;
      return (
        adapter === 'kyverno' &&
        kinds.includes(source.kind) &&
        source.name === name &&
        (!rule || isRule(constraint, rule))
      );
    }
  }
}

function oneEach(causes: readonly Cause[]): Cause[] {
  const reasons = new Map<Constraint, Set<string>>();
  for (const { constraint, reason } of causes)
    reasons.set(constraint, (reasons.get(constraint) ?? new Set<string>()).add(reason));
  return [...reasons].map(([constraint, said]) => ({ constraint, reason: [...said].join('; ') }));
}

/** For what `readRefusal` gave. */
export function attribute(refusals: readonly Refusal[], constraints: readonly Constraint[]): Cause[] {
  return oneEach(
    refusals.flatMap((refusal) => {
      const named = constraints.filter((each) => isNamedBy(refusal, each));
      // Two LimitRanges with one bound are both broken. Of two other records that fit, the text does not say which it means.
      const certain = named.length === 1 || refusal.by === 'limitRange' ? named : [];
      return certain.map((constraint) => ({ constraint, reason: refusal.reason }));
    }),
  );
}

/** Those of a namespace's constraints that the text of a refusal names. It never guesses: other text gives none. */
export function attributeRefusal(text: string, constraints: readonly Constraint[]): Cause[] {
  return attribute(readRefusal(text), constraints);
}

/** Those of a namespace's constraints that caused a recorded denial. A policy or rule that has since gone gives none. */
export function attributeDenial({ causes }: Pick<Denial, 'causes'>, constraints: readonly Constraint[]): Cause[] {
  return oneEach(
    causes.flatMap(({ policy, rule, madeFrom = rule, message }) => {
      const uids = [policy.uid, `${policy.uid}/${madeFrom}`];
      return constraints.filter(({ uid }) => uids.includes(uid)).map((constraint) => ({ constraint, reason: message }));
    }),
  );
}
