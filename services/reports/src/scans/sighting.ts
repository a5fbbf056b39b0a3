import { createHash } from 'node:crypto';
import type { KubeObject } from '@reeve/api';
import type { Json } from '@reeve/json';

/** All that is kept of a resource. */
export interface Sighting {
  uid: string;
  namespace: string;
  name: string;
  /** Changes whenever the content may have. */
  stamp: string;
  /** The content and the plan of its last evaluation. */
  hash?: string;
  basis?: string;
}

const digest = (value: Json | undefined): string => createHash('sha1').update(JSON.stringify(value)).digest('base64');

/** As in Kyverno, the status is left out: controllers keep changing it. */
export function contentHashOf({
  apiVersion: _version,
  kind: _kind,
  status: _status,
  metadata,
  ...content
}: KubeObject): string {
  return digest({ uid: metadata.uid, labels: metadata.labels, annotations: metadata.annotations, content });
}

export function toSighting({ metadata }: KubeObject, previous: Sighting | undefined): Sighting {
  const { uid = '', namespace = '', name = '', generation, labels, annotations, resourceVersion = '' } = metadata;
  const stamp = generation ? digest({ generation, labels, annotations }) : resourceVersion;
  if (previous?.uid !== uid) return { uid, namespace, name, stamp };
  return previous.stamp === stamp ? previous : { ...previous, stamp };
}
