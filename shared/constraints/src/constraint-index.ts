import { objectKey, type ObjectRef } from '@reeve/api';
import { jsonEquals } from '@reeve/json';
import { Listeners } from '@reeve/runtime';
import { LRUCache } from 'lru-cache';
import { worstFirst, type Constraint, type ConstraintType, type Severity } from './constraint.ts';
import { type Labels, type Place, type Subject } from './reach.ts';

export interface ConstraintFilter {
  /** Only what applies to a Pod, or a Deployment, with these labels. */
  labels?: Labels;
  /** Only what applies to this workload, or to its Pods. */
  workload?: Subject;
  type?: ConstraintType;
  severity?: Severity;
}

export interface ConstraintChange {
  type: 'upsert' | 'delete';
  constraint: Constraint;
  /** The record that an upsert replaces. */
  previous?: Constraint;
  /** Nobody changed the source: its kind has begun or ceased to be watched, or is now read in another way. */
  listed: boolean;
}

const NONE: readonly Constraint[] = [];
const EVERYWHERE = '';
/** Over all namespaces. At 8 bytes each, this bounds the memory that sparing the matchers takes. */
const MAX_REMEMBERED_COVERS = 500_000;

const labelled = (labels: Labels): Subject => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  name: '',
  labels,
  podLabels: labels,
});

function isUnchanged(a: Constraint, b: Constraint): boolean {
  return a.revision === b.revision && a.severity === b.severity && jsonEquals(a.metrics ?? null, b.metrics ?? null);
}

/** Every constraint. A query costs what its namespace holds, and what is cluster-wide. */
export class ConstraintIndex {
  readonly #bySource = new Map<string, readonly Constraint[]>();
  readonly #byUid = new Map<string, Constraint>();
  readonly #byHome = new Map<string, Set<Constraint>>();
  readonly #places = new Map<string, Place>();
  /** The cluster-wide records that cover a place. A namespace whose labels change is a new place. */
  readonly #covering = new LRUCache<Place, Constraint[]>({
    max: 10_000,
    maxSize: MAX_REMEMBERED_COVERS,
    sizeCalculation: ({ length }) => length + 1,
  });
  readonly #listeners = new Listeners<[ConstraintChange]>();
  readonly #placeListeners = new Listeners<[namespace: string]>();

  get size(): number {
    return this.#byUid.size;
  }

  get(uid: string): Constraint | undefined {
    return this.#byUid.get(uid);
  }

  /** In no order. */
  all(): Iterable<Constraint> {
    return this.#byUid.values();
  }

  /** The records of one object, in any version of its kind. */
  ofSource(source: ObjectRef): readonly Constraint[] {
    return this.#bySource.get(objectKey(source)) ?? NONE;
  }

  /** The records that can apply in this namespace alone, in no order. */
  confinedTo(namespace: string): Constraint[] {
    return namespace === EVERYWHERE ? [] : [...(this.#byHome.get(namespace) ?? NONE)];
  }

  /** Those that exist and are not being deleted, in no order. */
  namespaces(): string[] {
    return [...this.#places.keys()];
  }

  hasNamespace(name: string): boolean {
    return this.#places.has(name);
  }

  /** A namespace that does not exist is taken to be new, with no labels but the one that every namespace gets. */
  placeOf(name: string): Place {
    return this.#places.get(name) ?? { name, labels: { 'kubernetes.io/metadata.name': name } };
  }

  /** What applies in a namespace, worst first, each with the effect and severity that it has there. */
  inNamespace(namespace: string, { labels, workload, type, severity }: ConstraintFilter = {}): Constraint[] {
    const place = this.placeOf(namespace);
    const subjects = [labels && labelled(labels), workload].filter((each) => each !== undefined);
    const found: Constraint[] = [];
    const own = this.confinedTo(namespace).filter(({ reach }) => reach.covers?.(place) !== false);
    for (const constraint of [...own, ...this.#clusterWideIn(place)]) {
      if (type && constraint.constraintType !== type) continue;
      if (subjects.some((subject) => constraint.reach.selects?.(subject, place) === false)) continue;
      const here = this.asIn(namespace, constraint);
      if (!severity || here.severity === severity) found.push(here);
    }
    return found.sort(worstFirst);
  }

  /** The record with the effect and severity that it has in this namespace. */
  asIn(namespace: string, constraint: Constraint): Constraint {
    const strength = constraint.reach.strengthIn?.(this.placeOf(namespace));
    return strength ? { ...constraint, ...strength } : constraint;
  }

  /** The existing namespaces in which a record applies. It need not be in the index any longer. */
  namespacesOf({ reach }: Constraint): string[] {
    const places = reach.home === undefined ? [...this.#places.values()] : [this.#places.get(reach.home)];
    return places.flatMap((place) => (place && reach.covers?.(place) !== false ? place.name : []));
  }

  /** Told of each record that comes, goes or differs, once its source's whole set is in place. */
  subscribe(listener: (change: ConstraintChange) => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }

  /** Told when a namespace comes, goes or gets other labels, which can change what applies in it. */
  subscribeToNamespaces(listener: (namespace: string) => void, signal: AbortSignal): void {
    this.#placeListeners.add(listener, signal);
  }

  /** Without labels, the namespace is gone. */
  setNamespace(name: string, labels: Labels | undefined): void {
    const before = this.#places.get(name)?.labels;
    if (jsonEquals(before ?? null, labels ?? null)) return;
    if (labels) this.#places.set(name, { name, labels });
    else this.#places.delete(name);
    this.#placeListeners.tell(name);
  }

  /** Replaces all of an object's records, so that none is left behind when a rule goes. */
  replace(source: ObjectRef, records: readonly Constraint[], listed = false): void {
    const key = objectKey(source);
    const before = new Map((this.#bySource.get(key) ?? NONE).map((each) => [each.uid, each]));
    if (before.size === 0 && records.length === 0) return;
    for (const constraint of before.values()) this.#remove(constraint);
    for (const constraint of records) this.#add(constraint);
    if (records.length > 0) this.#bySource.set(key, records);
    else this.#bySource.delete(key);
    for (const constraint of records) {
      const previous = before.get(constraint.uid);
      before.delete(constraint.uid);
      if (!previous || !isUnchanged(previous, constraint))
        this.#listeners.tell({ type: 'upsert', constraint, previous, listed });
    }
    for (const constraint of before.values()) this.#listeners.tell({ type: 'delete', constraint, listed });
  }

  #clusterWideIn(place: Place): Constraint[] {
    let covering = this.#covering.get(place);
    if (covering) return covering;
    covering = [...(this.#byHome.get(EVERYWHERE) ?? NONE)].filter(({ reach }) => reach.covers?.(place) !== false);
    if (this.#places.has(place.name)) this.#covering.set(place, covering);
    return covering;
  }

  #forgetCovers(): void {
    if (this.#covering.size > 0) this.#covering.clear();
  }

  #add(constraint: Constraint): void {
    const { home = EVERYWHERE } = constraint.reach;
    if (home === EVERYWHERE) this.#forgetCovers();
    this.#byUid.set(constraint.uid, constraint);
    this.#byHome.set(home, (this.#byHome.get(home) ?? new Set<Constraint>()).add(constraint));
  }

  #remove(constraint: Constraint): void {
    const { home = EVERYWHERE } = constraint.reach;
    if (home === EVERYWHERE) this.#forgetCovers();
    const neighbours = this.#byHome.get(home);
    this.#byUid.delete(constraint.uid);
    neighbours?.delete(constraint);
    if (neighbours?.size === 0) this.#byHome.delete(home);
  }
}
