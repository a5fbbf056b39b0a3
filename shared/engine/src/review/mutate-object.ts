import type { JsonObject } from '@reeve/json';
import { after, inTurn } from '../evaluation/eventually.ts';
import type { Eventually } from '../lookups.ts';
import { isClassic } from '../policy-family.ts';
import type { CompiledPolicy } from '../compiled-policy.ts';
import type { MutateAction, Rule, RuleInput } from '../rule.ts';
import { endsPolicy, withProperties, type Candidate, type ReviewContext, type RuleResult } from './review.ts';
import { screenExceptions } from './screen-exceptions.ts';

export interface Mutation {
  /** `input.object` itself when no rule changed it. */
  object: JsonObject;
  results: RuleResult[];
}

type MutateRule = Rule<MutateAction>;

/** What one run of one rule said, and the object as it left it. */
type Step = { result?: RuleResult; object: JsonObject };

function mutates(rule: Rule): rule is MutateRule {
  return rule.action.type === 'mutate';
}

function describeSuccess(
  policy: CompiledPolicy,
  input: RuleInput,
  patched: JsonObject,
): Pick<RuleResult, 'status' | 'message'> {
  if (!isClassic(policy.ref)) return { status: 'pass', message: 'success' };
  if (patched === input.object) return { status: 'skip', message: 'no patches applied' };
  const kind = typeof patched.kind === 'string' ? patched.kind : input.resource.kind;
  const place = input.namespace === '' ? '' : ` in namespace ${input.namespace}`;
  return { status: 'pass', message: `mutated ${kind}/${input.name}${place}` };
}

function applyRule(
  policy: CompiledPolicy,
  rule: MutateRule,
  input: RuleInput,
  context: ReviewContext,
): Eventually<Step> {
  const { object } = input;
  return after(rule.matcher.matches(input, context.lookups), (matches): Eventually<Step> => {
    if (!matches) return { object };
    return after(screenExceptions(policy, rule, input, context), (screening): Eventually<Step> => {
      if ('result' in screening) return { object, result: screening.result };
      return after(rule.action.evaluate(input, context.lookups, screening.waivers), (outcome): Step => {
        if (outcome.status !== 'pass') return { object, result: { policy, rule, ...outcome } };
        return {
          object: outcome.value,
          result: { policy, rule, ...describeSuccess(policy, input, outcome.value), ...outcome.report },
        };
      });
    });
  });
}

function runRule(policy: CompiledPolicy, rule: MutateRule, input: RuleInput, context: ReviewContext): Eventually<Step> {
  return after(applyRule(policy, rule, input, context), (step) => {
    if (!step.result) return step;
    return after(withProperties(step.result, input, context.lookups), (result) => ({ object: step.object, result }));
  });
}

/**
 * Runs the mutate rules in the order given, each on what the one before left. A rule that asks for it then runs once
 * more if the object has changed since; it still has one result. A rule that ends in an error changes nothing.
 */
export function mutateObject(
  candidates: readonly Candidate[],
  original: RuleInput,
  context: ReviewContext,
): Eventually<Mutation> {
  let input = original;
  const runs: (Step & { policy: CompiledPolicy; rule: MutateRule })[] = [];
  const adopt = ({ object }: Step): void => {
    if (object !== input.object) input = { ...input, object };
  };

  const firstRound = inTurn(candidates, ({ policy, rules }) => {
    let ended = false;
    return inTurn(rules, (rule) => {
      if (ended || !mutates(rule)) return undefined;
      return after(runRule(policy, rule, input, context), (step) => {
        adopt(step);
        runs.push({ policy, rule, ...step });
        ended = step.result !== undefined && endsPolicy(step.result);
      });
    });
  });
  const secondRound = after(firstRound, () =>
    inTurn(runs, (run) => {
      if (!run.rule.action.reinvoke || run.object === input.object) return undefined;
      return after(runRule(run.policy, run.rule, input, context), (step) => {
        if (step.object !== input.object || step.result?.status === 'error' || !run.result) run.result = step.result;
        adopt(step);
      });
    }),
  );
  return after(secondRound, () => ({ object: input.object, results: runs.flatMap(({ result }) => result ?? []) }));
}
