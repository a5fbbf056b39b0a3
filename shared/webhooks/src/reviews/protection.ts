import { isManaged, type AdmissionRequest } from '@reeve/api';

const NAMESPACE_CONTROLLER = 'system:serviceaccount:kube-system:namespace-controller';

export const PROTECTION_MESSAGE = 'A kyverno managed resource can only be modified by kyverno';

/** Whether someone outside Reeve's namespace is writing an object that Reeve manages. A namespace can still be deleted. */
export function touchesManaged(
  { object, oldObject, operation, userInfo }: AdmissionRequest,
  ownNamespace: string,
): boolean {
  const { username = '' } = userInfo;
  if (username.startsWith(`system:serviceaccount:${ownNamespace}:`)) return false;
  if (operation === 'DELETE' && username === NAMESPACE_CONTROLLER) return false;
  return isManaged(object) || isManaged(oldObject);
}
