import { compileException, compilePolicy, validateObject } from '../src/index.ts';
import { cluster, inputOf, POD, policyOf, ruleOf } from './fixtures.ts';

export const CREATE = { operation: 'CREATE', userInfo: { username: 'ada' } };

/** The verdict of a rule that is only its `validate` block, or has the other fields of `rule` too. */
export function verdictOf(validate, trigger = POD, { rule = {}, request = CREATE, lookups = cluster(), spec } = {}) {
  return ruleOf({ ...rule, validate }, spec).action.evaluate(inputOf(trigger, request), lookups);
}

export function candidateOf(rule, spec?) {
  const compilation = compilePolicy(policyOf(rule, spec));
  if (!compilation.ok) throw new Error(JSON.stringify(compilation.problems));
  return { policy: compilation.policy, rules: compilation.policy.rules };
}

/** One that excuses Pods from the rule of `policyOf`, unless `spec` says otherwise. */
export function rawException(spec = {}, name = 'pass') {
  const defaults = {
    exceptions: [{ policyName: 'policy', ruleNames: ['rule'] }],
    match: { any: [{ resources: { kinds: ['Pod'] } }] },
  };
  return {
    apiVersion: 'kyverno.io/v2',
    kind: 'PolicyException',
    metadata: { name, namespace: 'ops' },
    spec: { ...defaults, ...spec },
  };
}

export function exceptionOf(spec?, name?) {
  const compilation = compileException(rawException(spec, name));
  if (!compilation.ok) throw new Error(JSON.stringify(compilation.problems));
  return compilation.exception;
}

export function review(candidate, { trigger = POD, request = CREATE, exceptions = [], lookups = cluster() } = {}) {
  return validateObject(candidate, inputOf(trigger, request), { lookups, exceptions });
}
