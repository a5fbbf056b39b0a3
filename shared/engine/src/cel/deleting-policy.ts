import type { DeletingPolicy } from '@reeve/api';
import { compileSchedule } from '../deletion/schedule.ts';
import { after } from '../evaluation/eventually.ts';
import type { Compilation, Overlook, PolicyProblem } from '../compiled-policy.ts';
import type { DeleteAction } from '../rule.ts';
import { compileConditions } from './conditions.ts';
import { policyEnvironment } from './environments.ts';
import { assemblePolicy, homeOf, requireResourceRules } from './policy.ts';
import { compileSetting } from './rule-setting.ts';
import { Scope } from './scope.ts';

/** One that is only tried needs no `matchConstraints`. It then matches no resource, and judges JSON payloads. */
export function compileDeletingPolicy(policy: DeletingPolicy, overlook?: Overlook): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const home = homeOf(policy);
  const setting = compileSetting(spec, Scope.root(policyEnvironment(home), problems, home), { anyOperation: true });
  const { scope } = setting;
  const overlooked: PolicyProblem[] = [];
  const stored = overlook ? Scope.root(policyEnvironment(home), overlooked) : scope;
  requireResourceRules(spec, stored);
  if (spec.schedule === '') stored.at('schedule').refuse('Required value: schedule is required');
  const selects = setting.guarded(compileConditions(spec.conditions, scope.at('conditions')));
  const action: DeleteAction = {
    type: 'delete',
    schedule: spec.schedule,
    nextRun: compileSchedule(spec.schedule, 'deletingPolicy', stored.at('schedule')),
    selector: spec.matchConstraints?.objectSelector,
    propagation: spec.deletionPropagationPolicy,
    evaluate: (input, lookups) =>
      after(selects(input, lookups), (outcome) => {
        if (outcome.status !== 'pass') return outcome;
        return outcome.value ? { status: 'pass', value: true } : { status: 'skip', message: 'conditions not met' };
      }),
  };
  if (overlooked.length > 0) overlook?.(overlooked);
  const matcher = spec.matchConstraints ? setting.matcher : { ...setting.matcher, kinds: [], matches: () => false };
  return assemblePolicy(policy, [{ ...setting.rule(action), matcher }], problems, { admission: false });
}
