import type { PolicySpec, RuleSpec } from '@reeve/api';
import type { Block } from '../context/block.ts';
import { recover } from '../evaluation/evaluation-error.ts';
import { after } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Eventually, Lookups } from '../lookups.ts';
import type { Matcher, Outcome, RuleInput } from '../rule.ts';

/** What an action of any type is compiled from. */
export interface RuleSetting {
  /** With its relative references resolved. */
  rule: RuleSpec;
  policy: PolicySpec;
  policyName: string;
  policyVersion: string;
  /** The namespace of a namespaced policy. */
  home: string | undefined;
  matcher: Matcher;
  /** The rule's context and preconditions. */
  block: Block;
  /** The built-in variables and the rule's context entries. */
  variables: (input: RuleInput, lookups: Lookups) => Frame;
}

export function describeUnmet(message: string): string {
  return message ? `preconditions not met; ${message}` : 'preconditions not met';
}

/** Runs `act` if the rule's preconditions hold. */
export function guarded<T>(
  { block, variables }: RuleSetting,
  act: (frame: Frame, input: RuleInput) => Eventually<T>,
): (input: RuleInput, lookups: Lookups) => Eventually<Outcome<T>> {
  const run = (frame: Frame, input: RuleInput): Eventually<Outcome<T>> =>
    after(block.check(frame), ({ holds, message }): Eventually<Outcome<T>> => {
      if (holds) return after(act(frame, input), (value) => ({ status: 'pass', value }));
      return { status: 'skip', message: describeUnmet(message) };
    });
  return (input, lookups) =>
    recover(
      () => run(variables(input, lookups), input),
      (message) => ({ status: 'error', message }),
    );
}
