import type { KubeObject, ObjectRef } from '@reeve/api';
import type { InstallNames } from './names.ts';

const CLUSTER_ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };

export const webhookOwnerRef = (names: InstallNames): ObjectRef => ({ ...CLUSTER_ROLE, name: names.webhookOwner });

/**
 * A role that grants nothing. Admission registers its webhooks only while this exists, and Kubernetes removes them
 * when it goes, so they cannot outlive an installation however it is removed.
 */
export function webhookOwner(names: InstallNames): KubeObject {
  return { ...CLUSTER_ROLE, metadata: { name: names.webhookOwner } };
}
