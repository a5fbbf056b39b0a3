import type { MutatingAdmissionPolicy, PolicyBinding } from '@reeve/api';
import { mutationStructs } from '@reeve/cel';
import type { Compilation, PolicyProblem } from '../../compiled-policy.ts';
import type { MutateOutcome, Rule } from '../../rule.ts';
import type { Activation } from '../activation.ts';
import { compileAdmissionConditions } from '../admission-validations.ts';
import { admissionEnvironment } from '../environments.ts';
import { compileBindings, type Binding } from '../params.ts';
import { assemblePolicy, requireResourceRules } from '../policy.ts';
import { compileSetting } from '../rule-setting.ts';
import { recovering, Scope } from '../scope.ts';
import { compileMutations } from './mutations.ts';

/** Each mutation starts afresh on what the one before left, variables included. */
function compilePatch(
  spec: MutatingAdmissionPolicy['spec'],
  scope: Scope,
): (start: Activation, binding: Binding) => MutateOutcome {
  const applies = compileAdmissionConditions(spec.matchConditions, scope.at('matchConditions'));
  const patchers = compileMutations(spec.mutations, scope, 'refuse');
  return (start, binding) => {
    const applying = binding.params(start).filter((params) => start.subject && applies(start.with({ params })));
    if (applying.length === 0) return { status: 'skip', message: "match conditions aren't met" };
    let { object } = start.input;
    for (const params of applying) {
      for (const patch of patchers) object = patch(start.with({ params, object }), object, start.input.resource);
    }
    const properties = binding.name === '' ? undefined : { binding: binding.name };
    return { status: 'pass', value: object, report: { message: 'mutation is successfully applied', properties } };
  };
}

/** One rule for each binding. */
export function compileMutatingAdmissionPolicy(
  policy: MutatingAdmissionPolicy,
  bindings: readonly PolicyBinding[],
): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const environment = admissionEnvironment(spec.paramKind !== undefined).extend({ structs: mutationStructs });
  const setting = compileSetting(spec, Scope.native(environment, problems));
  const { scope } = setting;
  requireResourceRules(spec, scope);
  const patch = compilePatch(spec, scope);
  const rules = compileBindings(spec, bindings).map((binding): Rule => {
    const decide = recovering<MutateOutcome>(
      (activation) => patch(activation, binding),
      (error) => ({ status: 'error', message: error.message }),
    );
    const rule = setting.rule({
      type: 'mutate',
      reinvoke: spec.reinvocationPolicy === 'IfNeeded',
      evaluate: (input, lookups) => scope.run(input, lookups, decide),
    });
    return { ...rule, matcher: binding.matcher };
  });
  return assemblePolicy(policy, rules, problems, { admission: false });
}
