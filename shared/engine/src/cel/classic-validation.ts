import type { ClassicCelSpec } from '@reeve/api';
import type { RuleSetting } from '../classic/rule-setting.ts';
import type { Verdict } from '../rule.ts';
import type { Check } from '../validate/check.ts';
import type { Expression } from './activation.ts';
import { compileAdmissionConditions, compileViolation } from './admission-validations.ts';
import { compileAuditAnnotations } from './audit-annotations.ts';
import { admissionEnvironment } from './environments.ts';
import { compileParams } from './params.ts';
import { recovering, Scope } from './scope.ts';

const SKIPPED: Verdict = { status: 'skip', message: 'cel preconditions not met' };

/** The first thing that is wrong with the way that parameters are named. */
function paramProblem({ paramKind, paramRef }: ClassicCelSpec): string | undefined {
  if (!paramKind) return paramRef && 'cel.paramKind is required';
  if (!paramKind.apiVersion) return 'cel.paramKind.apiVersion is required';
  if (!paramKind.kind) return 'cel.paramKind.kind is required';
  if (!paramRef) return 'cel.paramRef is required';
  if (!paramRef.name === !paramRef.selector) return 'one of cel.paramRef.name or cel.paramRef.selector must be set';
  return paramRef.parameterNotFoundAction ? undefined : 'cel.paramRef.parameterNotFoundAction is required';
}

function checkFields(spec: ClassicCelSpec, scope: Scope): void {
  const problems = [
    paramProblem(spec),
    spec.expressions?.some(({ expression }) => !expression) && 'cel.expressions.expression is required',
    spec.auditAnnotations?.some(({ key }) => !key) && 'cel.auditAnnotation.key is required',
    spec.auditAnnotations?.some((one) => !one.valueExpression) && 'cel.auditAnnotation.valueExpression is required',
  ];
  for (const problem of problems) if (problem) scope.refuse(problem);
}

/** The verdict under one parameter, unless that is a pass. An expression that cannot be evaluated fails the rule. */
function compileObjection(
  spec: ClassicCelSpec,
  { rule }: RuleSetting,
  scope: Scope,
  ruleScope: Scope,
): Expression<Verdict | undefined> {
  const applies = compileAdmissionConditions(rule.celPreconditions, scope.movedTo(ruleScope.at('celPreconditions')));
  const validations = spec.expressions?.map((one) => ({ ...one, message: one.message || rule.validate?.message }));
  const findViolation = compileViolation(validations, scope.at('expressions'));
  return recovering(
    (activation) => {
      if (!applies(activation)) return SKIPPED;
      const message = findViolation(activation);
      return message === undefined ? undefined : { status: 'fail', message };
    },
    (error) => ({ status: 'fail', message: error.message }),
  );
}

/** `validate.cel` of a classic rule, behind the rule's `celPreconditions`. */
export function compileClassicCel(spec: ClassicCelSpec, setting: RuleSetting): Check {
  const ruleScope = Scope.within(setting.block.site, admissionEnvironment(spec.paramKind !== undefined), setting.home);
  const scope = ruleScope.at('validate', 'cel').withVariables(spec.variables);
  checkFields(spec, scope);
  // They are for the API server's audit log, which only a generated ValidatingAdmissionPolicy writes to.
  compileAuditAnnotations(spec.auditAnnotations, scope);
  const objectionTo = compileObjection(spec, setting, scope, ruleScope);
  const params = compileParams(spec.paramKind, spec.paramRef);
  const passed: Verdict = { status: 'pass', message: `Validation rule '${setting.rule.name}' passed.` };

  const underEachParam: Expression<Verdict> = recovering(
    (activation) => {
      for (const one of params(activation)) {
        const objection = objectionTo(activation.with({ params: one }));
        if (objection) return objection;
      }
      return passed;
    },
    (error) => ({ status: 'error', message: `error in parameterized resource: ${error.message}` }),
  );
  const decide: Expression<Verdict> = spec.paramKind
    ? underEachParam
    : (activation) => objectionTo(activation) ?? passed;
  return (_frame, input, lookups) => scope.run(input, lookups, decide);
}
