import { exceptionSchema, parseFields, type ExceptionSpec, type KubeObject } from '@reeve/api';
import { compileWildcards } from '@reeve/wildcard';
import { checkException } from '../checks/exception.ts';
import { compileConditions } from '../conditions/conditions.ts';
import { recover } from '../evaluation/evaluation-error.ts';
import { after } from '../evaluation/eventually.ts';
import { Frame } from '../evaluation/frame.ts';
import { Site } from '../evaluation/site.ts';
import { isClassic } from '../policy-family.ts';
import type { CompiledException, ExceptionCompilation, Overlook, PolicyProblem } from '../compiled-policy.ts';
import type { FieldPath, Outcome } from '../rule.ts';
import { compileExceptionMatch } from './exception-match.ts';

const APPLIES: Outcome<true> = { status: 'pass', value: true };
const UNMATCHED: Outcome<true> = { status: 'skip', message: 'the exception does not match' };
const UNMET: Outcome<true> = { status: 'skip', message: "the exception's conditions are not met" };

/** A rule that autogen made is covered only by its own name. */
function compileCoverage({ exceptions }: ExceptionSpec): CompiledException['covers'] {
  const entries = exceptions.map(({ policyName, ruleNames }) => ({
    policyName,
    names: compileWildcards(ruleNames),
  }));
  return (policy, rule) => {
    if (!isClassic(policy)) return false;
    const key = policy.namespace ? `${policy.namespace}/${policy.name}` : policy.name;
    return entries.some(({ policyName, names }) => policyName === key && names(rule.name));
  };
}

/** Conditions that cannot be evaluated excuse nothing, and leave the rule to give its own verdict. */
function compileApplies({ match, conditions }: ExceptionSpec, site: Site): CompiledException['applies'] {
  const matches = compileExceptionMatch(match);
  if (!conditions) return (input, lookups) => after(matches(input, lookups), (found) => (found ? APPLIES : UNMATCHED));
  const { any, all } = conditions;
  const test = compileConditions({ any: any?.length ? any : undefined, all }, site.at('conditions'));
  return (input, lookups, rule) =>
    after(matches(input, lookups), (found) => {
      if (!found) return UNMATCHED;
      const frame = rule?.variables?.(input, lookups) ?? Frame.root({ name: '', home: undefined }, input, lookups);
      return recover(
        () => after(frame.step('exception', test), ({ holds }) => (holds ? APPLIES : UNMET)),
        (message) => ({ status: 'skip', message }),
      );
    });
}

/** Checks a PolicyException of `kyverno.io` and compiles it. Bad input gives problems. */
export function compileClassicException(raw: KubeObject, overlook?: Overlook): ExceptionCompilation {
  const parsed = parseFields(exceptionSchema, raw);
  if (!parsed.ok) return parsed;
  const { apiVersion, metadata, spec } = parsed.value;
  const problems: PolicyProblem[] = [];
  const reads = new Set<FieldPath>();
  const site = Site.root('spec', problems).collectingInto(reads);
  checkException(spec, site);
  if (overlook && problems.length > 0) overlook(problems.splice(0));
  const applies = compileApplies(spec, site);
  if (problems.length > 0) return { ok: false, problems };

  const filters = [...(spec.match.any ?? []), ...(spec.match.all ?? [])];
  const readsRoles =
    filters.some(({ roles = [], clusterRoles = [] }) => roles.length + clusterRoles.length > 0) ||
    [...reads].some(([name, field]) => name === 'request' && (field === 'roles' || field === 'clusterRoles'));
  return {
    ok: true,
    exception: {
      ref: { apiVersion, ...(metadata.namespace && { namespace: metadata.namespace }), name: metadata.name },
      background: spec.background ?? true,
      readsRoles,
      covers: compileCoverage(spec),
      applies,
      ...(spec.podSecurity?.length && { waiver: { podSecurity: spec.podSecurity } }),
      reportAs: 'skip',
    },
  };
}
