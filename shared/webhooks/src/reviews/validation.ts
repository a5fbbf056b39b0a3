import { after, validateObject, type Enforcement, type Eventually, type Rule, type RuleResult } from '@reeve/engine';
import { isClassic } from '@reeve/policies';
import { messageOf } from '@reeve/runtime';
import { allow, deny, type Answer } from './answer.ts';
import { redacted, type Hearing } from './hearing.ts';
import { validationDenial, warningOf } from './messages.ts';
import type { Step } from './selection.ts';

const STRICT: Enforcement = { deny: true, warn: false };
const LET_THROUGH: Enforcement = { deny: false, warn: true };

/** The strongest that any of the rules would do. Where even that cannot be told at once, the worst is assumed. */
function stakesOf(rules: readonly Rule[], { input, lookups }: Hearing): Enforcement {
  const each = rules.map(({ action }) => {
    const enforcement = action.type === 'validate' ? action.enforcement(input, lookups) : STRICT;
    if (!(enforcement instanceof Promise)) return enforcement;
    enforcement.catch(() => undefined);
    return STRICT;
  });
  return { deny: each.some(({ deny }) => deny), warn: each.some(({ warn }) => warn) };
}

/** A lookup that failed is the error of its own rule, and leaves the others their say. */
function unanswered({ policy, rules, failurePolicy }: Step, error: unknown, hearing: Hearing): RuleResult[] {
  const stakes = stakesOf(rules, hearing);
  const enforcement = stakes.deny && failurePolicy === 'Ignore' ? LET_THROUGH : stakes;
  return rules.slice(0, 1).map((rule) => ({ policy, rule, status: 'error', message: messageOf(error), enforcement }));
}

function settle(step: Step, results: RuleResult[], seconds: number, { dryRun }: Hearing): RuleResult[] {
  for (const result of results) {
    step.meters[step.rules.indexOf(result.rule)]?.(result.status, seconds, dryRun);
    // As in Kyverno, an expression of a ValidatingPolicy that ends in an error counts whatever the failurePolicy.
    const isIgnored = result.status === 'error' && step.failurePolicy === 'Ignore' && isClassic(step.policy.ref);
    if (isIgnored && result.enforcement?.deny) result.enforcement = LET_THROUGH;
  }
  return results;
}

function start(step: Step, hearing: Hearing): Eventually<RuleResult[]> {
  try {
    return validateObject(step, hearing.input, hearing);
  } catch (error) {
    return unanswered(step, error, hearing);
  }
}

function finish(
  step: Step,
  waiting: Promise<RuleResult[]>,
  startedAt: number,
  hearing: Hearing,
): Promise<RuleResult[]> {
  return waiting
    .catch((error: unknown) => unanswered(step, error, hearing))
    .then((results) => settle(step, results, (performance.now() - startedAt) / 1000, hearing));
}

function conclude(all: readonly RuleResult[], hearing: Hearing): Answer {
  const { input, feed } = hearing;
  const results = redacted(all, hearing);
  hearing.witness?.(results);
  const violations: RuleResult[] = [];
  const warnings: string[] = [];
  for (const result of results) {
    if (!result.enforcement) continue;
    if (result.enforcement.deny && result.status !== 'warn') violations.push(result);
    else if (result.enforcement.warn || result.status === 'warn') warnings.push(warningOf(result));
    if (result.hints && (result.enforcement.deny || result.enforcement.warn)) warnings.push(...result.hints);
  }
  const blocked = violations.length > 0;
  feed.publish({ input, results: blocked ? violations : results, blocked });
  return blocked
    ? deny(validationDenial(violations, input), warnings.length > 0 ? warnings : undefined)
    : allow(warnings);
}

/** Runs every step, with their lookups side by side. The answer does not wait for a rule that only audits. */
export function validate(steps: readonly Step[], hearing: Hearing): Eventually<Answer> {
  const results: RuleResult[] = [];
  const awaited: Promise<RuleResult[]>[] = [];
  const audits: Promise<RuleResult[]>[] = [];
  let startedAt = performance.now();
  for (const step of steps) {
    const own = start(step, hearing);
    const now = performance.now();
    if (own instanceof Promise) {
      const { deny, warn } = stakesOf(step.rules, hearing);
      (deny || warn || hearing.witness ? awaited : audits).push(finish(step, own, startedAt, hearing));
    } else {
      for (const result of settle(step, own, (now - startedAt) / 1000, hearing)) results.push(result);
    }
    startedAt = now;
  }
  const answer =
    awaited.length === 0
      ? conclude(results, hearing)
      : Promise.all(awaited).then((late) => conclude([...results, ...late.flat()], hearing));
  if (audits.length === 0) return answer;
  return after(answer, (given) => {
    const publish = (late: RuleResult[][]): void =>
      hearing.feed.publish({ input: hearing.input, results: redacted(late.flat(), hearing), blocked: false });
    if (given.allowed) void Promise.all(audits).then(publish);
    return given;
  });
}
