import { createAuthorizer, type AccessCheck, type AccessDecision } from '@reeve/cel';
import { isJsonObject, type JsonObject } from '@reeve/json';
import type { ClusterView } from '../evaluation/cluster-view.ts';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { RuleInput } from '../rule.ts';

const API_VERSION = 'authorization.k8s.io/v1';

function subjectOf({ serviceAccount }: AccessCheck, { request }: RuleInput): JsonObject {
  if (serviceAccount) {
    const { namespace, name } = serviceAccount;
    const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
    return { user: `system:serviceaccount:${namespace}:${name}`, groups };
  }
  const { username, uid, groups, extra } = isJsonObject(request?.userInfo) ? request.userInfo : ({} as JsonObject);
  return { user: username, uid, groups, extra };
}

function attributesOf(check: AccessCheck): JsonObject {
  if ('path' in check) return { nonResourceAttributes: { verb: check.verb, path: check.path } };
  const { verb, group, resource, subresource, namespace, name, fieldSelector, labelSelector } = check;
  const selectors = {
    ...(fieldSelector && { fieldSelector: { rawSelector: fieldSelector } }),
    ...(labelSelector && { labelSelector: { rawSelector: labelSelector } }),
  };
  return { resourceAttributes: { verb, group, resource, subresource, namespace, name, ...selectors } };
}

/** CEL's `authorizer`. Each check is a SubjectAccessReview; a namespaced policy can ask about its `home` only. */
export function authorizerFor(
  input: RuleInput,
  cluster: ClusterView,
  home: string | undefined,
): ReturnType<typeof createAuthorizer> {
  return createAuthorizer((check): AccessDecision => {
    if (home !== undefined && ('path' in check || check.namespace !== home)) {
      throw new EvaluationError(`a namespaced policy can check access only in its namespace "${home}"`);
    }
    const subject = subjectOf(check, input);
    if (!subject.user && !subject.groups) return { allowed: false, error: 'the request has no user' };
    const body = { apiVersion: API_VERSION, kind: 'SubjectAccessReview', spec: { ...subject, ...attributesOf(check) } };
    const review = cluster.call({ method: 'POST', path: `/apis/${API_VERSION}/subjectaccessreviews`, body });
    if (!isJsonObject(review) || !isJsonObject(review.status)) return { allowed: false, error: 'no answer was given' };
    const { allowed, reason, evaluationError } = review.status;
    return {
      allowed: allowed === true,
      ...(typeof reason === 'string' && { reason }),
      ...(typeof evaluationError === 'string' && { error: evaluationError }),
    };
  });
}
