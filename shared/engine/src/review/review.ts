import { after } from '../evaluation/eventually.ts';
import type { Eventually, Lookups } from '../lookups.ts';
import type { CompiledException, CompiledPolicy } from '../compiled-policy.ts';
import type { Enforcement, Rule, RuleInput, Verdict } from '../rule.ts';

/** A policy, with those of its rules that may match, in the policy's order. Rules of another type are passed over. */
export interface Candidate {
  policy: CompiledPolicy;
  rules: readonly Rule[];
}

export interface ReviewContext {
  lookups: Lookups;
  /** Every one of them is honoured: the caller leaves out those that are switched off or not meant for scans. */
  exceptions: readonly CompiledException[];
}

export interface RuleResult extends Verdict {
  policy: CompiledPolicy;
  rule: Rule;
  /** Only on a validation's `fail`, `warn` or `error`. */
  enforcement?: Enforcement;
  /** The exceptions that decided the result. */
  exceptions?: CompiledException['ref'][];
}

/** Adds the rule's `reportProperties` beneath those that the result has. */
export function withProperties(result: RuleResult, input: RuleInput, lookups: Lookups): Eventually<RuleResult> {
  if (!result.rule.properties) return result;
  return after(result.rule.properties(input, lookups), (own) => ({
    ...result,
    properties: { ...own, ...result.properties },
  }));
}

/** Whether `applyRules: One` keeps the policy's later rules from running. */
export function endsPolicy({ policy, status }: RuleResult): boolean {
  return policy.applyRules === 'One' && (status === 'pass' || status === 'fail');
}
