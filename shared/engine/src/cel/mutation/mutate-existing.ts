import { describeObject, objectKey, refOf } from '@reeve/api';
import { after, inTurn } from '../../evaluation/eventually.ts';
import type { Eventually, Lookups } from '../../lookups.ts';
import { keepingIdentity } from '../../patch/identity.ts';
import type {
  Mutated,
  MutateExistingAction,
  Outcome,
  Rule,
  RuleInput,
  TargetScreen,
  TargetVerdict,
  Waiver,
} from '../../rule.ts';
import type { Activation } from '../activation.ts';
import { compileConditions } from '../conditions.ts';
import { compileSetting, type CelSetting } from '../rule-setting.ts';
import { isPolicyError, type Scope } from '../scope.ts';
import { compilePolicyPatcher, failureOf, type MutatingSpec } from './policy-patcher.ts';
import { compileTargetExpression, compileTargetRules, type Target, type TargetRules } from './targets.ts';

type Occasion = { trigger: RuleInput; lookups: Lookups; waivers?: readonly Waiver[] };
/** `undefined` for an object that is no target after all. */
type Judge = (target: Target, occasion: Occasion) => Eventually<TargetVerdict | undefined>;

export function namesTargets({ targetMatchConstraints: targets }: MutatingSpec): boolean {
  return Boolean(targets?.expression || targets?.resourceRules?.length);
}

/** An object that is looked at in the background appears as an UPDATE by nobody. */
function asRequested<TInput extends RuleInput>(input: TInput): TInput {
  return input.request ? input : { ...input, request: { operation: 'UPDATE' } };
}

/**
 * `object` is the target, while `request` stays the trigger's. A policy that names no targets patches what it matches,
 * so each of those must meet its `matchConditions` too.
 */
function compileJudge(spec: MutatingSpec, { scope, unmet }: CelSetting): Judge {
  const applies = compileConditions(spec.targetMatchConditions, scope.at('targetMatchConditions'));
  const patch = compilePolicyPatcher(spec, scope);
  const judge = (activation: Activation, target: Target): TargetVerdict | undefined => {
    if (!namesTargets(spec) && unmet(activation)) return undefined;
    try {
      if (!applies(activation)) return { status: 'skip', message: 'skip', target: target.object };
      const { object, properties } = patch(activation, target);
      return { status: 'pass', message: 'success', properties, target: keepingIdentity(target.object, object) };
    } catch (error) {
      if (!isPolicyError(error)) throw error;
      return { status: 'error', message: failureOf(error.message), target: target.object };
    }
  };
  return (target, { trigger, lookups, waivers }) => {
    const { object, namespace } = target;
    const extras = { waivers, object, namespace, salt: objectKey(refOf(object)) };
    return scope.run(trigger, lookups, (activation) => judge(activation, target), extras);
  };
}

function collect(
  targets: Target[],
  rules: TargetRules,
  judge: (target: Target) => Eventually<TargetVerdict | undefined>,
): Eventually<Outcome<Mutated>> {
  const value: Required<Mutated> = { targets: [], errors: [], verdicts: [] };
  const judged = inTurn(targets, (target) =>
    after(judge(target), (verdict) => {
      if (!verdict) return;
      value.verdicts.push(verdict);
      const before = target.object;
      const ref = refOf(before);
      const subresource = rules.subresourceOf(target.resource);
      if (verdict.status === 'error') value.errors.push(`${describeObject(ref)}: ${verdict.message}`);
      if (verdict.target !== before)
        value.targets.push({ before, after: verdict.target, ref, ...(subresource && { subresource }) });
    }),
  );
  return after(judged, () => ({ status: 'pass', value }));
}

function screened(judge: Judge, target: Target, occasion: Occasion, screen?: TargetScreen): ReturnType<Judge> {
  if (!screen) return judge(target, occasion);
  const request = { operation: 'UPDATE', userInfo: occasion.trigger.request?.userInfo } as const;
  return after(screen({ ...target, request }), (screening) => {
    if (!('result' in screening)) return judge(target, { ...occasion, waivers: screening.waivers });
    const { status, message, exceptions } = screening.result;
    return { status, message, exceptions, target: target.object };
  });
}

/** What a tick runs on each target. The target stands in for the trigger. */
function scanRule(
  spec: MutatingSpec,
  rules: TargetRules,
  judge: Judge,
  conditions: Rule['conditions'],
): Rule<MutateExistingAction> {
  // Expressions that were written for a trigger of another kind fail without it. A real fault shows when one comes.
  const expectsTrigger = namesTargets(spec) && spec.evaluation?.admission?.enabled !== false;
  const evaluate: MutateExistingAction['evaluate'] = (input, lookups, waivers) =>
    collect([input as Target], rules, (target) =>
      after(judge(target, { trigger: asRequested(input), lookups, waivers }), (verdict) =>
        expectsTrigger && verdict?.status === 'error' ? { ...verdict, status: 'skip' } : verdict,
      ),
    );
  return {
    name: 'targets',
    matcher: rules.matcher,
    conditions: namesTargets(spec) ? () => ({ status: 'pass', value: true }) : conditions,
    action: { type: 'mutateExisting', existing: true, evaluate },
    reads: { object: [[]], request: [] },
    skipBackgroundRequests: true,
  };
}

/** Without targets of its own, a policy patches whatever its `matchConstraints` select. */
export function compileMutateExisting(spec: MutatingSpec, root: Scope): Rule<MutateExistingAction> {
  const setting = compileSetting(spec, root, { whenExisting: true });
  const { scope } = setting;
  const { expression, ...constraints } = spec.targetMatchConstraints ?? {};
  const rules = compileTargetRules(namesTargets(spec) ? constraints : (spec.matchConstraints ?? {}), scope.home);
  const findTargets = setting.guarded(
    expression
      ? compileTargetExpression(expression, scope.at('targetMatchConstraints', 'expression'))
      : rules.candidates,
  );
  const judge = compileJudge(spec, setting);
  const holds = setting.guarded<true>(() => true);
  const conditions: Rule['conditions'] = (input, lookups, waivers) => holds(asRequested(input), lookups, waivers);

  const evaluate: MutateExistingAction['evaluate'] = (input, lookups, waivers, screen) => {
    const trigger = asRequested(input);
    const judgeIfMatched = (target: Target): Eventually<TargetVerdict | undefined> =>
      after(rules.matcher.matches(target, lookups), (matches) =>
        matches ? screened(judge, target, { trigger, lookups, waivers }, screen) : undefined,
      );
    return after(findTargets(trigger, lookups, waivers), (found) =>
      found.status === 'pass' ? collect(found.value, rules, judgeIfMatched) : found,
    );
  };
  const ticks = expression
    ? { existing: true, onChangeOnly: true }
    : { existing: false, scan: scanRule(spec, rules, judge, conditions) };
  const rule = setting.rule<MutateExistingAction>(
    { type: 'mutateExisting', evaluate, ...ticks },
    { skipBackgroundRequests: spec.evaluation?.skipBackgroundRequests },
  );
  return { ...rule, conditions };
}
