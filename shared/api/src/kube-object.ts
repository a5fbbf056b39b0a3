import { isJsonObject, type Json, type JsonObject } from '@reeve/json';

export interface ObjectMeta extends JsonObject {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

/** Any object of the Kubernetes API, as raw JSON: fields that Reeve does not know are kept. */
export interface KubeObject extends JsonObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

export type KindRef = { apiVersion: string; kind: string };

/** Names one object. `namespace` is absent for a cluster-scoped one. */
export type ObjectRef = KindRef & { namespace?: string; name: string };

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { apiVersion, kind, namespace: metadata.namespace || undefined, name: metadata.name ?? '' };
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

export function joinApiVersion(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

/** The same for every version of a kind, since they all serve the same objects. */
export function kindKey({ apiVersion, kind }: KindRef): string {
  const { group } = splitApiVersion(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Identifies an object across versions of its kind, and across deletion and re-creation. */
export function objectKey(ref: ObjectRef): string {
  return `${kindKey(ref)}/${ref.namespace ?? ''}/${ref.name}`;
}

/** Whether the object is labelled as one that a rule generated. */
export function isManaged(object: Json | undefined): boolean {
  const labels = isJsonObject(object) && isJsonObject(object.metadata) && object.metadata.labels;
  return isJsonObject(labels) && labels['app.kubernetes.io/managed-by'] === 'kyverno';
}

/** For people: `ConfigMap team-a/settings`. */
export function describeObject({ kind, namespace, name }: Omit<ObjectRef, 'apiVersion'>): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
