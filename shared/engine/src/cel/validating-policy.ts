import type { CelValidation, ValidatingPolicy, ValidationAction } from '@reeve/api';
import { typeNameOf } from '@reeve/cel';
import type { Compilation, PolicyProblem } from '../compiled-policy.ts';
import type { Enforcement, Rule, Verdict } from '../rule.ts';
import type { Expression } from './activation.ts';
import { compileAuditAnnotations } from './audit-annotations.ts';
import { autogenStatus, podControllerVariants, readingTemplate } from './autogen.ts';
import { policyEnvironment } from './environments.ts';
import { assemblePolicy, homeOf, requireResourceRules } from './policy.ts';
import { compileSetting } from './rule-setting.ts';
import { isPolicyError, recovering, Scope } from './scope.ts';

const INDEX_PROPERTY = 'cel.validationIndex';
const PASSED: Verdict = { status: 'pass', message: 'success' };

/** With no action named, a violation is denied. */
export function enforcementOf(actions: readonly ValidationAction[] = []): Enforcement {
  return { deny: actions.length === 0 || actions.includes('Deny'), warn: actions.includes('Warn') };
}

function compileMessage(
  { message, messageExpression }: CelValidation,
  index: number,
  scope: Scope,
): Expression<string> {
  const fallback = `CEL expression validation failed at index ${index}`;
  if (!messageExpression) return () => message || fallback;
  const evaluate = scope.at('messageExpression').expression(messageExpression, 'string');
  return recovering(
    (activation) => {
      const text = evaluate(activation);
      if (typeof text === 'string') return text || fallback;
      return `failed to convert message expression to string: it gave a ${typeNameOf(text)}`;
    },
    (error) => `failed to evaluate message expression: ${error.message}`,
  );
}

/** The first validation that is false, or that cannot be evaluated, decides. */
export function compileValidations(
  spec: Pick<ValidatingPolicy['spec'], 'validations' | 'auditAnnotations'>,
  scope: Scope,
): Expression<Verdict> {
  const validations = (spec.validations ?? []).map((validation, i) => ({
    holds: scope.at('validations', i, 'expression').condition(validation.expression),
    describe: compileMessage(validation, i, scope.at('validations', i)),
    place: { [INDEX_PROPERTY]: String(i) },
  }));
  const annotate = compileAuditAnnotations(spec.auditAnnotations, scope);
  return (activation) => {
    let place: Verdict['properties'];
    try {
      for (const validation of validations) {
        place = validation.place;
        if (validation.holds(activation)) continue;
        const message = validation.describe(activation);
        return { status: 'fail', message, properties: { ...place, ...annotate(activation) } };
      }
      place = undefined;
      const properties = annotate(activation);
      return properties ? { ...PASSED, properties } : PASSED;
    } catch (error) {
      if (!isPolicyError(error)) throw error;
      return { status: 'error', message: `error: ${error.message}`, properties: place };
    }
  };
}

function compileRule(spec: ValidatingPolicy['spec'], root: Scope, madeFrom?: string): Rule {
  const setting = compileSetting(spec, root);
  const { scope, unmet } = setting;
  const validate = compileValidations(spec, scope);
  const decide: Expression<Verdict> = (activation) => unmet(activation) ?? validate(activation);
  const enforcement = enforcementOf(spec.validationActions);
  return setting.rule(
    {
      type: 'validate',
      enforcement: () => enforcement,
      evaluate: (input, lookups, waivers) =>
        scope.run(input, lookups, decide, waivers?.length ? { waivers } : undefined),
    },
    { madeFrom },
  );
}

export function compileValidatingPolicy(policy: ValidatingPolicy): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const home = homeOf(policy);
  const root = (): Scope => Scope.root(policyEnvironment(home), problems, home);
  const variants = podControllerVariants(spec).map((variant) => ({ ...variant, spec: readingTemplate(spec, variant) }));
  const rules = [compileRule(spec, root()), ...variants.map((variant) => compileRule(variant.spec, root(), ''))];
  requireResourceRules(spec, root());
  return assemblePolicy(policy, rules, problems, { autogen: autogenStatus(variants) });
}
