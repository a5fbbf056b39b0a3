import type { MutatingPolicy } from '@reeve/api';
import { mutationStructs } from '@reeve/cel';
import { after } from '../../evaluation/eventually.ts';
import type { Compilation, PolicyProblem } from '../../compiled-policy.ts';
import type { MutateAction, Rule } from '../../rule.ts';
import { autogenStatus, podControllerVariants } from '../autogen.ts';
import { policyEnvironment } from '../environments.ts';
import { assemblePolicy, homeOf, requireResourceRules } from '../policy.ts';
import { compileSetting } from '../rule-setting.ts';
import { Scope } from '../scope.ts';
import { patchingTemplate } from './autogen.ts';
import { compileMutateExisting, namesTargets } from './mutate-existing.ts';
import { compilePolicyPatcher, failureOf, type MutatingSpec } from './policy-patcher.ts';

function compileAdmissionRule(spec: MutatingSpec, root: Scope, madeFrom?: string): Rule<MutateAction> {
  // A condition that cannot be evaluated is reported as an error, even if the request then goes through.
  const setting = compileSetting({ ...spec, failurePolicy: 'Fail' }, root);
  const patch = compilePolicyPatcher(spec, setting.scope);
  // A DELETE has no object to patch.
  const run = setting.guarded((activation) => activation.subject && patch(activation, activation.input));
  const evaluate: MutateAction['evaluate'] = (input, lookups, waivers) =>
    after(run(input, lookups, waivers), (outcome) => {
      if (outcome.status === 'skip') return outcome;
      if (outcome.status === 'error') return { status: 'error', message: failureOf(outcome.message) };
      const { object = input.object, properties } = outcome.value ?? {};
      return { status: 'pass', value: object, ...(properties && { report: { properties } }) };
    });
  const reinvoke = spec.reinvocationPolicy === 'IfNeeded';
  const { skipBackgroundRequests } = spec.evaluation ?? {};
  return setting.rule({ type: 'mutate', reinvoke, evaluate }, { madeFrom, skipBackgroundRequests });
}

function checkModes(spec: MutatingSpec, scope: Scope): void {
  const { admission, mutateExisting } = spec.evaluation ?? {};
  if (admission?.enabled === false && !mutateExisting?.enabled) {
    scope
      .at('evaluation')
      .refuse('Forbidden: disabling both admission and mutateExisting evaluation modes is not allowed');
  }
}

/** The API server, which a policy that asks for it is meant to suit, has no variables yet when it matches. */
function checkFitForApiServer({ autogen, matchConditions = [] }: MutatingSpec, scope: Scope): void {
  if (!autogen?.mutatingAdmissionPolicy?.enabled) return;
  matchConditions.forEach(({ expression }, i) => {
    if (!/(?<![\w.'"])variables\./.test(expression)) return;
    scope
      .at('matchConditions', i, 'expression')
      .refuse(
        'Forbidden: variables cannot be referenced in matchConditions when spec.autogen.mutatingAdmissionPolicy.enabled is true',
      );
  });
}

/** A policy that names targets leaves its trigger alone. */
export function compileMutatingPolicy(policy: MutatingPolicy): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const home = homeOf(policy);
  const environment = policyEnvironment(home).extend({ structs: mutationStructs });
  const root = (): Scope => Scope.root(environment, problems, home).salted(policy.metadata.name);
  const patchesTrigger = !namesTargets(spec);
  const variants = patchesTrigger
    ? podControllerVariants(spec).map((variant) => ({ ...variant, spec: patchingTemplate(spec, variant) }))
    : [];
  // Compiled even when it is off, so that its expressions are checked.
  const existing = compileMutateExisting(spec, root());
  const rules = [
    ...(patchesTrigger ? [compileAdmissionRule(spec, root())] : []),
    ...variants.map((variant) => compileAdmissionRule(variant.spec, root(), '')),
    ...(spec.evaluation?.mutateExisting?.enabled ? [existing] : []),
  ];
  requireResourceRules(spec, root());
  checkModes(spec, root());
  checkFitForApiServer(spec, root());
  return assemblePolicy(policy, rules, problems, { autogen: autogenStatus(variants) });
}
