import { toStoredPolicy } from './stored-policy.ts';

export function ruleSpec({ name = 'rule', kinds = ['Pod'], operations, subjects, generate, ...rest } = {}) {
  const output = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'out', data: {}, ...generate };
  return { name, match: { any: [{ resources: { kinds, operations }, subjects }] }, generate: output, ...rest };
}

export function policyObject(name, rules = [{}], { namespace, uid = name, generation = 1, status, ...spec } = {}) {
  const policy = {
    apiVersion: 'kyverno.io/v1',
    kind: namespace ? 'Policy' : 'ClusterPolicy',
    metadata: { name, namespace, uid, generation },
    spec: { background: false, rules: rules.map(ruleSpec), ...spec },
    status,
  };
  return JSON.parse(JSON.stringify(policy));
}

export function storedPolicy(...args) {
  const stored = toStoredPolicy(policyObject(...args));
  if (!stored.compiled) throw new Error(JSON.stringify(stored.problems));
  return stored;
}
