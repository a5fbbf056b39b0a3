import type { DeletingPolicy } from '@reeve/api';
import { compileSchedule } from '../deletion/schedule.ts';
import { after } from '../evaluation/eventually.ts';
import type { Compilation, DeleteAction, PolicyProblem } from '../rule.ts';
import { compileConditions } from './conditions.ts';
import { policyEnvironment } from './environments.ts';
import { assemblePolicy, homeOf, requireResourceRules } from './policy.ts';
import { compileSetting } from './rule-setting.ts';
import { Scope } from './scope.ts';

export function compileDeletingPolicy(policy: DeletingPolicy): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const home = homeOf(policy);
  const setting = compileSetting(spec, Scope.root(policyEnvironment(home), problems, home), { anyOperation: true });
  const { scope } = setting;
  requireResourceRules(spec, scope);
  if (spec.schedule === '') scope.at('schedule').refuse('Required value: schedule is required');
  const selects = setting.guarded(compileConditions(spec.conditions, scope.at('conditions')));
  const action: DeleteAction = {
    type: 'delete',
    schedule: spec.schedule,
    nextRun: compileSchedule(spec.schedule, 'deletingPolicy', scope.at('schedule')),
    selector: spec.matchConstraints?.objectSelector,
    propagation: spec.deletionPropagationPolicy,
    evaluate: (input, lookups) =>
      after(selects(input, lookups), (outcome) => {
        if (outcome.status !== 'pass') return outcome;
        return outcome.value ? { status: 'pass', value: true } : { status: 'skip', message: 'conditions not met' };
      }),
  };
  return assemblePolicy(policy, [setting.rule(action)], problems, { admission: false });
}
