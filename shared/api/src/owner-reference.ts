import { isJsonObject } from '@reeve/json';
import type { ObjectMeta, ObjectRef } from './kube-object.ts';

export type OwnerRef = ObjectRef & { uid?: string };

/** No object's group, version, kind, name and uid are longer together. The API server puts no limit on a reference's. */
const MAX_REFERENCE_LENGTH = 1_024;

/** Whether it is short enough to name an object, and so to be kept. */
export const isPossibleRef = ({ apiVersion, kind, name, uid = '' }: OwnerRef): boolean =>
  apiVersion.length + kind.length + name.length + uid.length <= MAX_REFERENCE_LENGTH;

/** Takes any metadata, even that of an object that the API server has not checked. */
export function controllerOf({ namespace, ownerReferences }: ObjectMeta): OwnerRef | undefined {
  const owners = Array.isArray(ownerReferences) ? ownerReferences.filter(isJsonObject) : [];
  const { apiVersion, kind, name, uid } = owners.find(({ controller }) => controller === true) ?? {};
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || typeof name !== 'string') return undefined;
  const owner = { apiVersion, kind, namespace, name, uid: typeof uid === 'string' ? uid : undefined };
  return isPossibleRef(owner) ? owner : undefined;
}
