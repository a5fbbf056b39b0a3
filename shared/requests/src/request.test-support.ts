export const POLICY = { kind: 'ClusterPolicy', name: 'quota', uid: 'p', generation: 1 };
export const TRIGGER = { apiVersion: 'v1', kind: 'Namespace', name: 'team', uid: 't' };
export const FAILURE = { attempts: 3, dueAt: 2_000, parked: false, since: 500, message: 'no namespace' };

export function requestOf(fields = {}) {
  return {
    format: 1,
    id: 'r',
    createdAt: 1_000,
    cause: 'sync',
    policy: POLICY,
    trigger: TRIGGER,
    rules: [],
    ...fields,
  };
}
