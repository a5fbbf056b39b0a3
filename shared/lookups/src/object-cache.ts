import type { KubeObject, ObjectRef } from '@reeve/api';
import { Mirror, type Query, type WatchSink } from '@reeve/kube';

/** Keeps `sink` in step with a collection, for as long as the caller's owner runs. */
export type Follow = (query: Query, sink: WatchSink) => void;

const CACHED: readonly Query[] = [
  { apiVersion: 'v1', kind: 'Namespace' },
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    selector: { matchExpressions: [{ key: 'cache.kyverno.io/enabled', operator: 'Exists' }] },
  },
];

/** No rule has a use for `managedFields`, which is often most of an object. */
export function withoutManagedFields(object: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  delete metadata.managedFields;
  return { ...object, metadata };
}

/** Namespaces, and the ConfigMaps that are labelled for it. A kind is watched from the first time that it is asked for. */
export class ObjectCache {
  readonly #follow: Follow;
  readonly #mirrors = new Map<string, Mirror<KubeObject>>();

  constructor(follow: Follow) {
    this.#follow = follow;
  }

  /** `undefined` says nothing of the object: it may be newer than the watch, or not cached at all. */
  get(ref: ObjectRef): KubeObject | undefined {
    if (ref.apiVersion !== 'v1') return undefined;
    return (this.#mirrors.get(ref.kind) ?? this.#start(ref.kind))?.get(ref);
  }

  #start(kind: string): Mirror<KubeObject> | undefined {
    const query = CACHED.find((each) => each.kind === kind);
    if (!query) return undefined;
    const mirror = new Mirror({ project: withoutManagedFields });
    this.#mirrors.set(kind, mirror);
    this.#follow(query, mirror);
    return mirror;
  }
}
