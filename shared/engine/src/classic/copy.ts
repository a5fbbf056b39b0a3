import type { KubeObject, ObjectRef } from '@reeve/api';
import { isJsonObject, type JsonObject } from '@reeve/json';

/** What kubectl and Kubernetes' controllers note on the one object. */
const NOTES = new Set([
  'kubectl.kubernetes.io/last-applied-configuration',
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
  'volume.kubernetes.io/selected-node',
]);

type Texts = Record<string, string>;

const omit = (object: JsonObject, keys: string[]): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

function without(texts: Texts | undefined, isBookkeeping: (key: string) => boolean): Texts | undefined {
  const kept = Object.entries(texts ?? {}).filter(([key]) => !isBookkeeping(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** A Service's addresses and node ports, and a claim's volume, are given to one object, and refused to a second. */
function unallocated({ apiVersion, kind, spec }: KubeObject): { spec?: JsonObject } {
  if (apiVersion !== 'v1' || !isJsonObject(spec)) return {};
  if (kind === 'PersistentVolumeClaim') return { spec: omit(spec, ['volumeName']) };
  if (kind !== 'Service') return {};
  const own = omit(spec, ['healthCheckNodePort', ...(spec.clusterIP === 'None' ? [] : ['clusterIP', 'clusterIPs'])]);
  if (Array.isArray(spec.ports)) own.ports = spec.ports.filter(isJsonObject).map((port) => omit(port, ['nodePort']));
  return { spec: own };
}

/** The user's data of `source`, at a new place. An owner cannot be in another namespace, so owners stay behind. */
export function copyTo(source: KubeObject, { apiVersion, kind, namespace, name }: ObjectRef): KubeObject {
  const { metadata, status, ...body } = source;
  const labels = without(metadata.labels, (key) => key.startsWith('generate.kyverno.io/'));
  const annotations = without(metadata.annotations, (key) => NOTES.has(key) || key.startsWith('reeve.io/'));
  const ownerReferences = (metadata.namespace || undefined) === namespace ? metadata.ownerReferences : undefined;
  return {
    ...body,
    ...unallocated(source),
    apiVersion,
    kind,
    metadata: {
      name,
      ...(namespace && { namespace }),
      ...(labels && { labels }),
      ...(annotations && { annotations }),
      ...(ownerReferences && { ownerReferences }),
    },
  };
}
