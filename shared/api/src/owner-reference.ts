import { isJsonObject, type JsonObject } from '@reeve/json';

export type OwnerReference = { apiVersion: string; kind: string; name: string; uid: string };

/** The owner that manages the object, such as a Pod's ReplicaSet. */
export function controllerOf({ metadata }: JsonObject): OwnerReference | undefined {
  const owners = isJsonObject(metadata) && Array.isArray(metadata.ownerReferences) ? metadata.ownerReferences : [];
  const { apiVersion, kind, name, uid } = owners.filter(isJsonObject).find((each) => each.controller === true) ?? {};
  const isWhole =
    typeof apiVersion === 'string' && typeof kind === 'string' && typeof name === 'string' && typeof uid === 'string';
  return isWhole ? { apiVersion, kind, name, uid } : undefined;
}
