import { nearestName } from '@reeve/api';
import { familyOf, type CompiledPolicy } from '@reeve/engine';
import type { Expectation } from '../formats/test-file.ts';
import type { Observation } from './observations.ts';

const MAX_LISTED = 5;

/** What might have been meant by `written`, as the end of a sentence. */
export function hint(written: string, choices: readonly string[]): string {
  const distinct = [...new Set(choices)].filter((choice) => choice !== written);
  if (distinct.length === 0) return '';
  const nearest = nearestName(written, distinct);
  if (nearest !== undefined) return ` (did you mean "${nearest}"?)`;
  const more = distinct.length > MAX_LISTED ? ` and ${distinct.length - MAX_LISTED} more` : '';
  return ` (there ${distinct.length === 1 ? 'is' : 'are'} ${distinct.slice(0, MAX_LISTED).join(', ')}${more})`;
}

/** Whether an expectation is about a rule. One on a classic rule covers the rules that autogen made from it. */
export function namesRule({ rule }: Expectation, policy: CompiledPolicy, name: string): boolean {
  if (rule === '' || familyOf(policy.ref) !== 'classic') return true;
  return ['', 'autogen-', 'autogen-cronjob-'].some((prefix) => name === prefix + rule);
}

/** The likeliest reason why the policies gave no result for an expectation. */
export function explainExcluded(expected: Expectation, policies: CompiledPolicy[], { ref }: Observation): string {
  const rules = policies.flatMap((policy) => policy.rules.map(({ name }) => ({ policy, name })));
  if (!rules.some(({ policy, name }) => namesRule(expected, policy, name))) {
    const names = rules.map(({ name }) => name);
    return `policy ${expected.policy} has no rule "${expected.rule}"${hint(expected.rule, names)}`;
  }
  const what = expected.rule ? `rule ${expected.rule} of policy ${expected.policy}` : `policy ${expected.policy}`;
  return `${what} gave no result for ${[ref.kind, ref.name].join(' ').trim()}, so "${expected.result}" was not checked: see whether it matches that resource`;
}

/** As in Kyverno, only the last binding that matches is checked, though the API server heeds them all. */
export function disagreement({ policy }: Expectation, { ref }: Observation): string {
  return `the bindings of policy ${policy} disagree on ${ref.kind} ${ref.name}, and only the last was checked`;
}
