import { refOf, type KubeObject } from '@reeve/api';
import {
  after,
  mutateObject,
  validateObject,
  type Eventually,
  type ReviewContext,
  type RuleInput,
  type RuleResult,
} from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import { inputOf, liveLookups, SecretValues, type LookupSources } from '@reeve/lookups';
import { isWorthReporting } from '@reeve/reports';
import { messageOf } from '@reeve/runtime';
import type { Plan, Step } from './plans.ts';

export interface Evaluation {
  /** No text in them holds a Secret's value. */
  results: RuleResult[];
  /** Set when a lookup failed. Its rule has an error for a result, and is worth trying again. */
  unanswered: boolean;
}

const LOOKUP_TIMEOUT_MS = 10_000;

/** A stored object is judged as if nobody were creating it. */
const STAND_IN = { operation: 'CREATE', userInfo: {} } as const;

/** A mutation passes when it has nothing left to do. */
function judge(step: Step, input: RuleInput, context: ReviewContext): Eventually<RuleResult[]> {
  if (step.rules[0]?.action.type !== 'mutate') return validateObject(step, input, context);
  return after(mutateObject([step], input, context), ({ object, results }) =>
    jsonEquals(object, input.object)
      ? results
      : results.map(({ policy, rule }): RuleResult => ({
          policy,
          rule,
          status: 'fail',
          message: 'mutation is not applied',
        })),
  );
}

/** Runs a plan on a stored object. Never rejects. */
export async function evaluate(
  object: KubeObject,
  { steps, exceptions }: Plan,
  sources: LookupSources,
): Promise<Evaluation> {
  const secrets = new SecretValues();
  secrets.notice(object);
  // With a seed that stays, `random()` gives an unchanged resource unchanged results.
  const lookups = liveLookups(sources, { seed: object.metadata.uid, withinMs: LOOKUP_TIMEOUT_MS, secrets });
  const context = { lookups, exceptions };
  const inputs = new Map<string, RuleInput | undefined>();
  const results: RuleResult[] = [];
  let unanswered = false;
  for (const step of steps) {
    const { policy, rules, served } = step;
    const startedAt = performance.now();
    let own: RuleResult[];
    try {
      const { apiVersion } = served;
      if (!inputs.has(apiVersion)) {
        const view = apiVersion === object.apiVersion ? object : await lookups.get({ ...refOf(object), apiVersion });
        inputs.set(apiVersion, view && Object.assign(inputOf(view, served, STAND_IN), { stored: true } as const));
      }
      const input = inputs.get(apiVersion);
      const judged = input ? judge(step, input, context) : [];
      own = judged instanceof Promise ? await judged : judged;
    } catch (error) {
      unanswered = true;
      own = rules.slice(0, 1).map((rule) => ({ policy, rule, status: 'error', message: messageOf(error) }));
    }
    const seconds = (performance.now() - startedAt) / 1000;
    for (const result of own.filter(isWorthReporting)) {
      step.meterOf(result.rule)?.(result.status, seconds, false);
      results.push(result);
    }
  }
  return { results: results.map((result) => secrets.redactVerdict(result)), unanswered };
}
