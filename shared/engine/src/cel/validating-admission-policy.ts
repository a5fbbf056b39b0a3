import type { PolicyBinding, ValidatingAdmissionPolicy } from '@reeve/api';
import type { Compilation, PolicyProblem } from '../compiled-policy.ts';
import type { Rule, Verdict } from '../rule.ts';
import type { Expression } from './activation.ts';
import { compileAdmissionConditions, compileViolation } from './admission-validations.ts';
import { compileAuditAnnotations } from './audit-annotations.ts';
import { admissionEnvironment } from './environments.ts';
import { compileBindings, type Binding } from './params.ts';
import { assemblePolicy, requireResourceRules } from './policy.ts';
import { compileSetting } from './rule-setting.ts';
import { recovering, Scope } from './scope.ts';
import { enforcementOf } from './validating-policy.ts';

const PASSED: Verdict = { status: 'pass', message: '' };
const SKIPPED: Verdict = { status: 'skip', message: "match conditions aren't met" };

function compileVerdict(spec: ValidatingAdmissionPolicy['spec'], scope: Scope): Expression<Verdict> {
  const applies = compileAdmissionConditions(spec.matchConditions, scope.at('matchConditions'));
  const findViolation = compileViolation(spec.validations, scope.at('validations'));
  const annotate = compileAuditAnnotations(spec.auditAnnotations, scope);
  return (activation) => {
    if (!applies(activation)) return SKIPPED;
    const message = findViolation(activation);
    return { ...(message === undefined ? PASSED : { status: 'fail', message }), properties: annotate(activation) };
  };
}

/** A violation under any of the binding's parameters is the binding's. */
function underBinding({ name, params }: Binding, verdictOf: Expression<Verdict>): Expression<Verdict> {
  const decide: Expression<Verdict> = recovering(
    (activation) => {
      const verdicts = params(activation).map((one) => verdictOf(activation.with({ params: one })));
      const having = (status: Verdict['status']): Verdict | undefined => verdicts.find((one) => one.status === status);
      return having('fail') ?? having('pass') ?? verdicts[0] ?? PASSED;
    },
    (error) => ({ status: 'error', message: error.message }),
  );
  if (name === '') return decide;
  return (activation) => {
    const verdict = decide(activation);
    return { ...verdict, properties: { ...verdict.properties, binding: name } };
  };
}

/** One rule for each binding. */
export function compileValidatingAdmissionPolicy(
  policy: ValidatingAdmissionPolicy,
  bindings: readonly PolicyBinding[],
): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const setting = compileSetting(spec, Scope.native(admissionEnvironment(spec.paramKind !== undefined), problems));
  const { scope } = setting;
  requireResourceRules(spec, scope);
  const verdictOf = compileVerdict(spec, scope);
  const rules = compileBindings(spec, bindings).map((binding): Rule => {
    const enforcement = enforcementOf(binding.actions);
    const decide = underBinding(binding, verdictOf);
    const rule = setting.rule({
      type: 'validate',
      enforcement: () => enforcement,
      evaluate: (input, lookups) => scope.run(input, lookups, decide),
    });
    return { ...rule, matcher: binding.matcher };
  });
  return assemblePolicy(policy, rules, problems, { admission: false });
}
