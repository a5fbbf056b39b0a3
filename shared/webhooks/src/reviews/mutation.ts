import {
  after,
  diffObjects,
  mutateObject,
  pinsImages,
  type Eventually,
  type MutateAction,
  type Mutation,
  type Rule,
  type RuleResult,
} from '@reeve/engine';
import { messageOf } from '@reeve/runtime';
import { allow, deny, type Answer } from './answer.ts';
import { redacted, type Hearing } from './hearing.ts';
import { mutationDenial, warningOf } from './messages.ts';
import { pin } from './pinning.ts';
import type { Step } from './selection.ts';

/** One rule in one review. */
interface Run {
  step: Step;
  index: number;
  seconds: number;
}

/** The same rule, timed, and ending in an error of its own when a lookup fails. */
function supervised(rule: Rule, run: Run): Rule {
  const { action } = rule;
  if (action.type !== 'mutate') return rule;
  const failed = (error: unknown): { status: 'error'; message: string } => ({
    status: 'error',
    message: messageOf(error),
  });
  const evaluate: MutateAction['evaluate'] = (input, lookups, waivers) => {
    const startedAt = performance.now();
    const stop = (): void => void (run.seconds += (performance.now() - startedAt) / 1000);
    try {
      const outcome = action.evaluate(input, lookups, waivers);
      if (outcome instanceof Promise) return outcome.catch(failed).finally(stop);
      stop();
      return outcome;
    } catch (error) {
      return failed(error);
    }
  };
  return { ...rule, action: { ...action, evaluate } };
}

function conclude(mutation: Mutation, runs: ReadonlyMap<Rule, Run>, hearing: Hearing): Answer {
  const { input, feed, dryRun } = hearing;
  const results = redacted(mutation.results, hearing);
  hearing.witness?.(results);
  const errors: RuleResult[] = [];
  const warnings: string[] = [];
  for (const result of results) {
    const run = runs.get(result.rule);
    if (!run) continue;
    const { meters, failurePolicy, policy } = run.step;
    meters[run.index]?.(result.status, run.seconds, dryRun);
    if (result.status === 'error' && failurePolicy === 'Fail') errors.push(result);
    else if (result.status === 'error' || (policy.emitWarning && result.status !== 'skip'))
      warnings.push(warningOf(result));
  }
  const blocked = errors.length > 0;
  feed.publish({ input, results: blocked ? errors : results, blocked, mutated: mutation.object });
  if (blocked) return deny(mutationDenial(errors, input));
  const patch = mutation.object === input.object ? [] : diffObjects(input.object, mutation.object);
  if (patch.length === 0) return allow(warnings);
  return { ...allow(warnings), patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
}

/** Runs the steps in turn, each on what the one before left. Images are pinned last, when no rule will rename them. */
export function mutate(steps: readonly Step[], hearing: Hearing): Eventually<Answer> {
  const runs = new Map<Rule, Run>();
  const candidates = steps.map((step) => ({
    policy: step.policy,
    rules: step.rules.map((original, index) => {
      const run = { step, index, seconds: 0 };
      const rule = supervised(original, run);
      runs.set(rule, run);
      return rule;
    }),
  }));
  return after(mutateObject(candidates, hearing.input, hearing), (mutation) => {
    if (!steps.some(({ rules }) => rules.some(pinsImages))) return conclude(mutation, runs, hearing);
    return pin(steps, mutation.object, hearing).then((pinned) =>
      'refusal' in pinned ? pinned.refusal : conclude({ ...mutation, object: pinned.object }, runs, hearing),
    );
  });
}
