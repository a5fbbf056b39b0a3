import { controllerOf, kindKey, podTemplatePath, type KubeObject, type ObjectRef } from '@reeve/api';
import { isJsonObject, jsonEquals, type Json } from '@reeve/json';
import { Mirror, type Query, type WatchSink } from '@reeve/kube';
import { Listeners } from '@reeve/runtime';
import type { Constraint } from './constraint.ts';
import type { Labels, Place, Subject } from './reach.ts';
import { readWorkloadName } from './workload-name.ts';

export interface Workload extends Subject, ObjectRef {
  namespace: string;
  uid: string;
}

const WORKLOAD_KINDS = [
  { apiVersion: 'apps/v1', kind: 'Deployment' },
  { apiVersion: 'apps/v1', kind: 'StatefulSet' },
  { apiVersion: 'apps/v1', kind: 'DaemonSet' },
  { apiVersion: 'batch/v1', kind: 'CronJob' },
  { apiVersion: 'batch/v1', kind: 'Job' },
  { apiVersion: 'v1', kind: 'Pod' },
];

/** Longer ones are documents, such as the last applied configuration, which nobody selects by. */
const MAX_ANNOTATION_LENGTH = 256;
const NO_LABELS: Labels = {};

/** What selectors can see of any object. One that makes no Pods has its own labels for theirs. */
export function subjectOf(object: KubeObject): Subject {
  const { apiVersion, kind, metadata } = object;
  const { name = '', labels = NO_LABELS } = metadata;
  const template = podTemplatePath(WORKLOAD_KINDS.some((each) => kindKey(each) === kindKey(object)) ? kind : '');
  const at = (value: Json | undefined, field: string): Json | undefined =>
    isJsonObject(value) ? value[field] : undefined;
  const pod = template.reduce(at, object);
  const podLabels = isJsonObject(pod) ? ((at(pod.metadata, 'labels') as Labels | undefined) ?? NO_LABELS) : labels;
  const short = Object.entries(metadata.annotations ?? {}).filter(([, text]) => text?.length <= MAX_ANNOTATION_LENGTH);
  return {
    apiVersion,
    kind,
    name,
    labels,
    annotations: short.length > 0 ? Object.fromEntries(short) : undefined,
    podLabels: jsonEquals(podLabels, labels) ? labels : podLabels,
  };
}

/** The Pods and Jobs that a controller makes are its own, and would be most of the memory. */
function isMadeByAnother({ kind, metadata }: KubeObject): boolean {
  return (kind === 'Pod' || kind === 'Job') && controllerOf(metadata) !== undefined;
}

function isSameWorkload(a: Workload, b: Workload): boolean {
  const same = (field: 'labels' | 'podLabels' | 'annotations'): boolean => jsonEquals(a[field] ?? {}, b[field] ?? {});
  return a.uid === b.uid && same('labels') && same('podLabels') && same('annotations');
}

/** The cluster's workloads, by namespace: names and labels only, and at most `capacity` of them. */
export class Workloads {
  /** To be watched. */
  readonly feeds: { query: Query; sink: WatchSink }[];
  /** Whether some workload has been left out for want of room. */
  overflowed = false;
  readonly #mirrors: Mirror<Workload>[] = [];
  readonly #byNamespace = new Map<string, Set<Workload>>();
  /** An answer asks for one namespace's workloads once for each of its records. */
  #lastSorted: { namespace: string; workloads: readonly Workload[] } | undefined;
  readonly #listeners = new Listeners<[namespace: string]>();
  readonly #capacity: number;

  constructor(capacity: number, onListed?: () => void) {
    this.#capacity = capacity;
    this.feeds = WORKLOAD_KINDS.map(({ apiVersion, kind }) => ({
      query: { apiVersion, kind, metadataOnly: kind === 'Pod' },
      sink: this.#newSink(onListed),
    }));
  }

  get synced(): boolean {
    return this.#mirrors.every(({ synced }) => synced);
  }

  get size(): number {
    return this.#mirrors.reduce((sum, { entries }) => sum + entries.size, 0);
  }

  /** By kind and name. */
  inNamespace(namespace: string): readonly Workload[] {
    if (this.#lastSorted?.namespace === namespace) return this.#lastSorted.workloads;
    const order = ({ kind, name }: Workload): string => `${kind}/${name}`;
    const workloads = [...(this.#byNamespace.get(namespace) ?? [])].sort((a, b) => (order(a) < order(b) ? -1 : 1));
    this.#lastSorted = { namespace, workloads };
    return workloads;
  }

  /** `text` is `NAME` or `KIND/NAME`. Without a kind, a controller comes before a Pod. */
  find(namespace: string, text: string): Workload | undefined {
    const { name, takesKind } = readWorkloadName(text);
    return this.#mirrors
      .map((mirror) => mirror.get({ namespace, name }))
      .find((workload) => workload && takesKind(workload.kind));
  }

  /** Those of a namespace in which the constraint applies. */
  affectedBy({ reach }: Constraint, place: Place): Workload[] {
    return this.inNamespace(place.name).filter((workload) => reach.selects?.(workload, place) !== false);
  }

  /** Told when one of a namespace's workloads comes, goes or gets other labels. */
  subscribe(listener: (namespace: string) => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }

  #newSink(onListed?: () => void): WatchSink {
    const mirror = new Mirror<Workload>({
      project(object, previous) {
        const { namespace = '', uid = '' } = object.metadata;
        const workload = { ...subjectOf(object), namespace, uid };
        return previous && isSameWorkload(previous, workload) ? previous : workload;
      },
      onChange: (_, current, previous) => this.#update(current, previous),
      onListed,
    });
    this.#mirrors.push(mirror);
    return {
      put: (object) => {
        const { namespace, name = '' } = object.metadata;
        if (isMadeByAnother(object)) mirror.remove(object);
        else if (this.size < this.#capacity || mirror.get({ namespace, name })) mirror.put(object);
        else this.overflowed = true;
      },
      remove: (object) => mirror.remove(object),
      beginList: () => mirror.beginList(),
      endList: () => mirror.endList(),
      reached: () => undefined,
    };
  }

  #update(current: Workload | undefined, previous: Workload | undefined): void {
    const namespace = (current ?? previous)?.namespace ?? '';
    const neighbours = this.#byNamespace.get(namespace) ?? new Set<Workload>();
    if (previous) neighbours.delete(previous);
    if (current) neighbours.add(current);
    if (neighbours.size > 0) this.#byNamespace.set(namespace, neighbours);
    else this.#byNamespace.delete(namespace);
    this.#lastSorted = undefined;
    this.#listeners.tell(namespace);
  }
}
