import { after } from '../evaluation/eventually.ts';
import type { Eventually } from '../lookups.ts';
import type { CompiledPolicy } from '../compiled-policy.ts';
import type { Rule, RuleInput, ValidateAction, Verdict } from '../rule.ts';
import { endsPolicy, withProperties, type Candidate, type ReviewContext, type RuleResult } from './review.ts';
import { namesOf, screenExceptions, type Screening } from './screen-exceptions.ts';

type ValidateRule = Rule<ValidateAction>;
type Granted = Exclude<Screening, { result: RuleResult }>;

function validates(rule: Rule): rule is ValidateRule {
  return rule.action.type === 'validate';
}

/** One policy on one input. Each step tests for a promise itself, so that no closure is made unless a lookup waits. */
class Validation {
  readonly #results: RuleResult[] = [];
  readonly #policy: CompiledPolicy;
  readonly #rules: readonly Rule[];
  readonly #input: RuleInput;
  readonly #context: ReviewContext;

  constructor({ policy, rules }: Candidate, input: RuleInput, context: ReviewContext) {
    this.#policy = policy;
    this.#rules = rules;
    this.#input = input;
    this.#context = context;
  }

  runFrom(first: number): Eventually<RuleResult[]> {
    for (let index = first; index < this.#rules.length; index++) {
      const rule = this.#rules[index];
      if (!rule || !validates(rule)) continue;
      const result = this.#match(rule);
      if (result instanceof Promise) return this.#resume(result, index + 1);
      if (this.#record(result)) break;
    }
    return this.#results;
  }

  async #resume(result: Promise<RuleResult | undefined>, next: number): Promise<RuleResult[]> {
    return this.#record(await result) ? this.#results : this.runFrom(next);
  }

  /** Returns whether this is the policy's last result. */
  #record(result: RuleResult | undefined): boolean {
    if (!result) return false;
    this.#results.push(result);
    return endsPolicy(result);
  }

  #match(rule: ValidateRule): Eventually<RuleResult | undefined> {
    const matches = rule.matcher.matches(this.#input, this.#context.lookups);
    if (matches instanceof Promise) return matches.then((late) => (late ? this.#screen(rule) : undefined));
    return matches ? this.#screen(rule) : undefined;
  }

  #screen(rule: ValidateRule): Eventually<RuleResult | undefined> {
    const screening = screenExceptions(this.#policy, rule, this.#input, this.#context);
    if (screening instanceof Promise) return screening.then((late) => this.#evaluate(rule, late));
    return this.#evaluate(rule, screening);
  }

  #evaluate(rule: ValidateRule, screening: Screening): Eventually<RuleResult | undefined> {
    if ('result' in screening) return this.#complete(rule, screening.result);
    const verdict = rule.action.evaluate(this.#input, this.#context.lookups, screening.waivers);
    if (verdict instanceof Promise) return verdict.then((late) => this.#conclude(rule, late, screening));
    return this.#conclude(rule, verdict, screening);
  }

  #conclude(
    rule: ValidateRule,
    verdict: Verdict | undefined,
    { granting }: Granted,
  ): Eventually<RuleResult | undefined> {
    if (!verdict) return undefined;
    const result: RuleResult = { policy: this.#policy, rule, status: verdict.status, message: verdict.message };
    if (verdict.properties) result.properties = verdict.properties;
    if (verdict.path) result.path = verdict.path;
    if (verdict.hints) result.hints = verdict.hints;
    if (verdict.waived) {
      result.message = `rule is skipped due to policy exceptions ${namesOf(granting)}`;
      result.exceptions = granting.map(({ ref }) => ref);
    }
    return this.#complete(rule, result);
  }

  #complete(rule: ValidateRule, result: RuleResult): Eventually<RuleResult> {
    if (!rule.properties) return this.#enforce(rule, result);
    return after(withProperties(result, this.#input, this.#context.lookups), (full) => this.#enforce(rule, full));
  }

  #enforce(rule: ValidateRule, result: RuleResult): Eventually<RuleResult> {
    if (result.status === 'pass' || result.status === 'skip') return result;
    const enforcement = rule.action.enforcement(this.#input, this.#context.lookups);
    if (enforcement instanceof Promise) return enforcement.then((late) => ({ ...result, enforcement: late }));
    result.enforcement = enforcement;
    return result;
  }
}

/** Runs a policy's validate rules. A rule that does not match, or has nothing to say, gives no result. */
export function validateObject(
  candidate: Candidate,
  input: RuleInput,
  context: ReviewContext,
): Eventually<RuleResult[]> {
  return new Validation(candidate, input, context).runFrom(0);
}
