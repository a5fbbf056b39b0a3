import { objectKey, refOf, type KubeObject, type ObjectMeta } from '@reeve/api';
import type { DesiredObject } from '@reeve/engine';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { FORMAT } from '@reeve/requests';
import { isKyvernoLabel, kyvernoLabels, MANAGED_BY, ORIGIN_ANNOTATION, originOf, type Origin } from './origin.ts';

export type Ownership = Pick<Origin, 'created' | 'claims'>;

/** Besides status, the controller manager fills in a field of these kinds, and would put back what Reeve took out. */
function filledField({ apiVersion, kind, type, aggregationRule }: KubeObject): string {
  if (apiVersion === 'v1' && kind === 'Secret' && type === 'kubernetes.io/service-account-token') return 'data';
  if (apiVersion === 'rbac.authorization.k8s.io/v1' && kind === 'ClusterRole' && aggregationRule) return 'rules';
  return 'status';
}

/** The fields of `live` that stay as they are when it is made into `wanted`. */
export function clustersPartOf(live: KubeObject, wanted: KubeObject): JsonObject {
  const filled = filledField(wanted);
  return { status: live.status, [filled]: live[filled] };
}

/** What a rule decides about an output. The rest is the cluster's, but for metadata, which is shared with others. */
export function contentOf(object: KubeObject): JsonObject {
  const { apiVersion: _apiVersion, kind: _kind, metadata: _metadata, status: _status, ...rest } = object;
  const { [filledField(object)]: _filled, ...content } = rest;
  return content;
}

function omit(
  map: Record<string, string> | undefined,
  unwanted: (entry: [string, string]) => boolean,
): Record<string, string> {
  return Object.fromEntries(Object.entries(map ?? {}).filter((entry) => !unwanted(entry)));
}

function union(live: Json | undefined, wanted: Json | undefined, keyOf: (item: Json) => unknown): Json | undefined {
  if (!Array.isArray(wanted) || wanted.length === 0) return live;
  const present = Array.isArray(live) ? live : [];
  return [...present, ...wanted.filter((item) => !present.some((other) => keyOf(other) === keyOf(item)))];
}

function keysOf(map: Record<string, string> | undefined): string[] | undefined {
  const keys = Object.keys(map ?? {}).sort();
  return keys.length > 0 ? keys : undefined;
}

/** An object that was there before keeps its `managed-by`, which Helm and others need to go on managing it. */
function foreignManager({ created }: Ownership, live: KubeObject | undefined): Record<string, string> {
  const manager = created ? undefined : live?.metadata.labels?.[MANAGED_BY];
  return manager === undefined ? {} : { [MANAGED_BY]: manager };
}

/** The metadata of an output: the rule's and Reeve's own, on top of what others have put on `live`. */
export function metadataFor({ object, source }: DesiredObject, ownership: Ownership, live?: KubeObject): ObjectMeta {
  const wanted = object.metadata;
  const before = live && originOf(live);
  const origin: Origin = {
    format: FORMAT,
    object: objectKey(refOf(object)),
    ...ownership,
    labels: keysOf(wanted.labels),
    annotations: keysOf(wanted.annotations),
  };
  const othersLabels = omit(
    live?.metadata.labels,
    (entry) => isKyvernoLabel(entry) || !!before?.labels?.includes(entry[0]),
  );
  const othersAnnotations = omit(live?.metadata.annotations, ([key]) => !!before?.annotations?.includes(key));
  return {
    ...(live?.metadata ?? { name: wanted.name, namespace: wanted.namespace }),
    labels: {
      ...othersLabels,
      ...wanted.labels,
      ...kyvernoLabels(ownership.claims[0], source),
      ...foreignManager(ownership, live),
    },
    annotations: { ...othersAnnotations, ...wanted.annotations, [ORIGIN_ANNOTATION]: canonicalJson(origin) },
    finalizers: union(live?.metadata.finalizers, wanted.finalizers, (name) => name),
    ownerReferences: union(
      live?.metadata.ownerReferences,
      wanted.ownerReferences,
      (owner) => isJsonObject(owner) && owner.uid,
    ),
  };
}

/** `live` with other claims, and its content as it is. */
export function withClaims(live: KubeObject, origin: Origin, claims: Origin['claims']): KubeObject {
  const labels = { ...live.metadata.labels, ...kyvernoLabels(claims[0]), ...foreignManager(origin, live) };
  const annotations = { ...live.metadata.annotations, [ORIGIN_ANNOTATION]: canonicalJson({ ...origin, claims }) };
  return { ...live, metadata: { ...live.metadata, labels, annotations } };
}

/** `live` with no trace of Reeve. */
export function released(live: KubeObject): KubeObject {
  const labels = omit(live.metadata.labels, isKyvernoLabel);
  const annotations = omit(live.metadata.annotations, ([key]) => key === ORIGIN_ANNOTATION);
  return { ...live, metadata: { ...live.metadata, labels, annotations } };
}
