import { aggregationLabel } from '@reeve/install';
import { hasStatus, KubeError } from '@reeve/kube';
import { messageOf } from '@reeve/runtime';

/** The object changed, appeared or went between the read and the write. */
export function isConflict(error: unknown): boolean {
  return (
    hasStatus(error, 409) || (hasStatus(error, 404) && error.objectName !== undefined && !isMissingNamespace(error))
  );
}

export function isMissingNamespace(error: unknown): boolean {
  return (
    hasStatus(error, 403, 404) && /^namespaces ".*" not found$|because it is being terminated$/.test(error.message)
  );
}

/** Kubernetes has no code for this, and each kind words it in its own way. */
export function isImmutableField(error: unknown): boolean {
  return (
    hasStatus(error, 422) &&
    /immutable|may not (be )?change|cannot (be )?change|updates to .* are forbidden/.test(error.message)
  );
}

/** What a rule that was refused one verb will go on to need, so that one grant is enough. */
function verbsNeededWith(verb: string): string[] {
  const writes = verb === 'create' || verb === 'delete' ? ['create', 'update', 'delete'] : [verb];
  return [...new Set(['get', 'list', 'watch', ...writes])];
}

/** A 403 to whoever runs a plan. It says nothing of what the workers may do, and granting them more does not help. */
export class PlannerForbidden extends KubeError {
  constructor({ message, reason, objectName }: KubeError) {
    super(403, { message, reason, details: { name: objectName } });
  }
}

/** The server's refusal names the verb and the resource; this adds what to do about it. */
export function explain(error: unknown): string {
  const [, verb, resource, group] = hasStatus(error, 403)
    ? (/cannot (\w+) resource "(.*?)" in API group "(.*?)"/.exec(error.message) ?? [])
    : [];
  const escalates = hasStatus(error, 403) && error.message.includes('attempting to grant RBAC permissions');
  if (error instanceof PlannerForbidden && (escalates || verb !== undefined))
    return `a plan runs with your permissions, not the workers': ${error.message}`;
  if (escalates) {
    // The server goes on to list every permission, which may be cut off.
    return `workers need the verb "bind" on the role to bind it, or "escalate" to write it: ${error.message}`;
  }
  if (verb === undefined) return messageOf(error);
  const rule = `{apiGroups: ["${group}"], resources: ["${resource}"], verbs: ${JSON.stringify(verbsNeededWith(verb))}}`;
  return `${messageOf(error)}: add a ClusterRole labelled ${aggregationLabel('background')}="true" with the rule ${rule}`;
}
