import { compileException, compilePolicy, validateObject } from '../src/index.ts';
import { cluster, POD } from './fixtures.ts';

export function rulesFor(resources, fields = {}) {
  const rule = { apiGroups: [''], apiVersions: ['v1'], resources, operations: ['CREATE', 'UPDATE'], ...fields };
  return { resourceRules: [rule] };
}

/** A policy for Pods, unless `spec` says otherwise. With a namespace, it is of the Namespaced kind. */
export function celPolicyOf(kind, spec, namespace?) {
  return {
    apiVersion: 'policies.kyverno.io/v1',
    kind: namespace ? `Namespaced${kind}` : kind,
    metadata: { name: 'policy', namespace },
    spec: { matchConstraints: rulesFor(['pods']), ...spec },
  };
}

export function compiled(raw, options?) {
  const compilation = compilePolicy(raw, options);
  if (!compilation.ok) throw new Error(JSON.stringify(compilation.problems));
  return compilation.policy;
}

export function exceptionOf(name, spec, labels?) {
  const compilation = compileException({
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'PolicyException',
    metadata: { name, namespace: 'team', labels },
    spec: { policyRefs: [{ kind: 'ValidatingPolicy', name: 'policy' }], ...spec },
  });
  if (!compilation.ok) throw new Error(JSON.stringify(compilation.problems));
  return compilation.exception;
}

export function celInputOf(object, request?, subresource = '') {
  const { apiVersion, kind, metadata } = object;
  const [version, group = ''] = apiVersion.split('/').reverse();
  const resource = { group, version, kind, plural: `${kind.toLowerCase()}s`, subresource };
  return { resource, namespace: metadata.namespace ?? '', name: metadata.name ?? '', object, request };
}

/** The results of a policy's validate rules. */
export function resultsOf(raw, { object = POD, request, lookups = cluster(), exceptions = [], bindings } = {}) {
  const policy = compiled(raw, { bindings });
  return validateObject({ policy, rules: policy.rules }, celInputOf(object, request), { lookups, exceptions });
}

export const named = (...expressions) => expressions.map((expression, i) => ({ name: `n${i}`, expression }));
