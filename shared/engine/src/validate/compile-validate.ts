import type { ValidateSpec } from '@reeve/api';
import { compileClassicCel } from '../cel/classic-validation.ts';
import { describeUnmet, type RuleSetting } from '../classic/rule-setting.ts';
import { after } from '../evaluation/eventually.ts';
import { compilePodSecurity } from '../pod-security/compile-pod-security.ts';
import type { ValidateAction, Verdict, Waiver } from '../rule.ts';
import { faultOf } from './assertion.ts';
import type { Check } from './check.ts';
import { compileAssertion } from './compile-assertion.ts';
import { compileEnforcement, enforcesByDefault } from './enforcement.ts';
import { allowingExistingViolations } from './existing-violations.ts';

const NO_WAIVERS: readonly Waiver[] = [];

function compileCheck(spec: ValidateSpec, setting: RuleSetting): Check {
  if (spec.cel) return compileClassicCel(spec.cel, setting);
  const site = setting.block.site.at('validate');
  const ruleName = setting.rule.name;
  site.noteRead(['request', 'object']);
  if (spec.podSecurity) return compilePodSecurity(spec.podSecurity, ruleName);
  const standing = { ruleName, message: spec.message ?? '', depth: 0, site, messageSite: site.at('message') };
  const assertion = compileAssertion(spec, standing);
  return (frame, { object, request }) => {
    const isDeletion = request?.operation === 'DELETE';
    return assertion(frame, isDeletion ? undefined : object);
  };
}

/** Gives the verdict for an `EvaluationError` that `check` throws or rejects with. */
function recovering(activity: string, check: Check): Check {
  const fault = (error: unknown): Verdict => faultOf(activity, error);
  return (frame, input, lookups, waivers) => {
    try {
      const verdict = check(frame, input, lookups, waivers);
      return verdict instanceof Promise ? verdict.catch(fault) : verdict;
    } catch (error) {
      return fault(error);
    }
  };
}

function behindPreconditions(check: Check, { rule, block }: RuleSetting): Check {
  if (!rule.preconditions) return check;
  return recovering('failed to evaluate preconditions', (frame, input, lookups, waivers) =>
    after(block.check(frame), ({ holds, message }) =>
      holds ? check(frame, input, lookups, waivers) : { status: 'skip', message: describeUnmet(message) },
    ),
  );
}

export function compileValidate(spec: ValidateSpec, setting: RuleSetting): ValidateAction {
  const { policy, matcher, variables, block } = setting;
  const check = behindPreconditions(recovering('failed to validate', compileCheck(spec, setting)), setting);
  const evaluate: ValidateAction['evaluate'] = (input, lookups, waivers = NO_WAIVERS) =>
    check(variables(input, lookups), input, lookups, waivers);
  // An audited failure refuses nothing, so it is always reported.
  const looksBack = spec.allowExistingViolations && !spec.cel && enforcesByDefault(spec, policy);
  if (looksBack) block.site.noteRead(['request', 'oldObject']);
  return {
    type: 'validate',
    takesWaivers: spec.podSecurity !== undefined,
    enforcement: compileEnforcement(spec, policy),
    evaluate: looksBack ? allowingExistingViolations(evaluate, matcher) : evaluate,
  };
}
