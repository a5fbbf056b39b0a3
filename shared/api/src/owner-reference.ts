import { isJsonObject } from '@reeve/json';
import type { ObjectMeta, ObjectRef } from './kube-object.ts';

export type OwnerRef = ObjectRef & { uid?: string };

/** Takes any metadata, even that of an object that the API server has not checked. */
export function controllerOf({ namespace, ownerReferences }: ObjectMeta): OwnerRef | undefined {
  const owners = Array.isArray(ownerReferences) ? ownerReferences.filter(isJsonObject) : [];
  const { apiVersion, kind, name, uid } = owners.find(({ controller }) => controller === true) ?? {};
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || typeof name !== 'string') return undefined;
  return { apiVersion, kind, namespace, name, uid: typeof uid === 'string' ? uid : undefined };
}
