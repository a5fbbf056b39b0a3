import { after, inTurn } from '../evaluation/eventually.ts';
import type { Eventually } from '../lookups.ts';
import { isClassic } from '../policy-family.ts';
import type { CompiledException, CompiledPolicy } from '../compiled-policy.ts';
import type { Rule, RuleInput, Waiver } from '../rule.ts';
import type { ReviewContext, RuleResult } from './review.ts';

/** A `result` stands in for the rule's own. Otherwise the rule runs, with what `granting` waive. */
export type Screening = { result: RuleResult } | { waivers: readonly Waiver[]; granting: readonly CompiledException[] };

const UNAFFECTED: Screening = { waivers: [], granting: [] };

/** Kyverno words this differently for each type of rule, and for most it leaves out the space. */
function reasonFor(policy: CompiledPolicy, { action }: Rule, status: 'skip' | 'pass'): string {
  if (!isClassic(policy.ref)) return `rule is ${status === 'pass' ? 'passed' : 'skipped'} due to policy exception: `;
  const isSpaced = action.type === 'generate' || (action.type === 'validate' && action.takesWaivers);
  return `rule is skipped due to policy exception${isSpaced ? ' ' : 's'}`;
}

export function namesOf(exceptions: readonly CompiledException[]): string {
  return exceptions.map(({ ref }) => (ref.namespace ? `${ref.namespace}/${ref.name}` : ref.name)).join(', ');
}

function excused(policy: CompiledPolicy, rule: Rule, exceptions: CompiledException[]): RuleResult {
  const status = exceptions.reduce((top, next) => ((next.priority ?? 0) > (top.priority ?? 0) ? next : top)).reportAs;
  const message = reasonFor(policy, rule, status) + namesOf(exceptions);
  return { policy, rule, status, message, exceptions: exceptions.map(({ ref }) => ref) };
}

/** For a CEL policy, an exception that cannot be evaluated follows `failurePolicy`, and undoes no other's exemption. */
function overlooksFailure(policy: CompiledPolicy, applying: readonly CompiledException[]): boolean {
  return !isClassic(policy.ref) && (policy.failurePolicy === 'Ignore' || applying.some(({ waiver }) => !waiver));
}

/** Finds what the exceptions do to a rule that matches the input. */
export function screenExceptions(
  policy: CompiledPolicy,
  rule: Rule,
  input: RuleInput,
  { lookups, exceptions }: ReviewContext,
): Eventually<Screening> {
  if (exceptions.length === 0) return UNAFFECTED;
  const covering = exceptions.filter((exception) => exception.covers(policy.ref, rule));
  if (covering.length === 0) return UNAFFECTED;

  const applying: CompiledException[] = [];
  let failure: string | undefined;
  const checked = inTurn(covering, (exception) =>
    after(exception.applies(input, lookups, rule), (outcome) => {
      if (outcome.status === 'pass') applying.push(exception);
      else if (outcome.status === 'error') failure ??= outcome.message;
    }),
  );
  return after(checked, (): Eventually<Screening> => {
    if (failure !== undefined && !overlooksFailure(policy, applying))
      return { result: { policy, rule, status: 'error', message: failure } };
    // A rule that has no use for a waiver is skipped by the exception that carries it.
    const { action } = rule;
    const takesWaivers = isClassic(policy.ref)
      ? action.type === 'validate' && action.takesWaivers
      : action.type !== 'delete';
    const excusing = takesWaivers ? applying.filter(({ waiver }) => !waiver) : applying;
    if (excusing.length === 0) return { waivers: applying.flatMap(({ waiver }) => waiver ?? []), granting: applying };
    if (!isClassic(policy.ref)) return { result: excused(policy, rule, applying) };
    return after(rule.conditions(input, lookups), (outcome) => ({
      result: outcome.status === 'pass' ? excused(policy, rule, excusing) : { policy, rule, ...outcome },
    }));
  });
}
