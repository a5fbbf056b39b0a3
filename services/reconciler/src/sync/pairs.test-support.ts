export const policyRef = (name = 'p') => ({ kind: 'ClusterPolicy', name });
export const namespaceRef = (name) => ({ apiVersion: 'v1', kind: 'Namespace', name });
export const configMapRef = (namespace, name?) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name });
export const keyOf = (trigger, policy = 'p') => `kpol/${policy}.Namespace/${trigger}`;

export function claimBy(trigger, fields = {}) {
  return {
    policy: policyRef(),
    rule: 'rule',
    trigger: namespaceRef(trigger),
    fate: 'delete',
    definition: 'd',
    ...fields,
  };
}

export function resultOf(trigger, { outputs = [], reads = [], policy = 'p' } = {}) {
  return {
    format: 1,
    policy: policyRef(policy),
    trigger: { ...namespaceRef(trigger), uid: 't', seenAt: '5' },
    rules: [{ rule: 'rule', outputs, reads }],
  };
}

export function outputView(claims, changedAt = '10') {
  return { ref: configMapRef('team', 'out'), claims, changedAt, fingerprint: '', seenAt: 0 };
}
