import { ConstraintIndex, NotificationPolicies, Privacy, Workloads } from '@reeve/constraints';

/** An index with the real privacy boundary on it, and the namespaces `a` and `b`. */
export function scene() {
  const index = new ConstraintIndex();
  for (const name of ['a', 'b']) index.setNamespace(name, {});
  const workloads = new Workloads(100);
  const notificationPolicies = new NotificationPolicies();
  const privacy = new Privacy({ index, workloads, notificationPolicies, grants: undefined });
  return {
    index,
    workloads,
    notificationPolicies,
    audienceOf: (namespace) => privacy.audienceOf(namespace),
    put: (constraint, listed = false) => index.replace(constraint.source, [constraint], listed),
    setPolicy: (name, spec) =>
      notificationPolicies.sink.put({
        metadata: { name },
        spec: { developerScope: {}, platformAdminScope: {}, ...spec },
      }),
  };
}

/** A quota, or without a namespace a ClusterPolicy. */
export function constraint(namespace, name, more = {}) {
  const source = namespace
    ? { apiVersion: 'v1', kind: 'ResourceQuota', resource: 'resourcequotas' }
    : { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', resource: 'clusterpolicies' };
  return {
    uid: `uid-${namespace}-${name}`,
    name,
    namespace,
    source: { ...source, namespace, name },
    revision: '1',
    adapter: namespace ? 'resourcequota' : 'kyverno',
    constraintType: namespace ? 'ResourceLimit' : 'Admission',
    effect: namespace ? 'limit' : 'deny',
    severity: 'Warning',
    summary: `About ${name}.`,
    remediationHint: `Mind ${name}.`,
    affectedNamespaces: [],
    resourceTargets: [],
    details: {},
    tags: [],
    reach: { home: namespace },
    ...more,
  };
}
