import { canonicalJson, isJsonObject, jsonEquals, ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { MergeKeys } from '../../patch/merge-keys.ts';
import type { FieldPath } from '../../rule.ts';

/** How the lists and objects of one kind merge. A path holds field names only, and no indexes. */
export interface Topology {
  /** `undefined` means that no schema says, so the list is replaced. */
  list(path: FieldPath): { keys: MergeKeys; defaults: JsonObject } | 'atomic' | undefined;
  /** Whether the object there, or each item of the list there, is replaced whole. */
  isAtomicObject(path: FieldPath): boolean;
}

export type AtomicValues = 'allow' | 'refuse';

/** `shown` is the path with its indexes. */
type Place = { path: FieldPath; shown: string };

class Merge {
  /** Where the patch replaced a value that the schema calls atomic. */
  readonly atomics: string[] = [];
  readonly #topology: Topology;

  constructor(topology: Topology) {
    this.#topology = topology;
  }

  value(current: Json | undefined, patch: Json, place: Place): Json {
    if (Array.isArray(patch)) return this.#list(Array.isArray(current) ? current : [], patch, place);
    if (patch === null) return current && !this.#isReplacedWhole(current, place) ? current : null;
    if (!isJsonObject(patch)) return patch;
    if (this.#topology.isAtomicObject(place.path)) {
      this.atomics.push(place.shown);
      return patch;
    }
    const merged = isJsonObject(current) ? { ...current } : {};
    for (const [field, member] of Object.entries(patch)) {
      const inner = { path: [...place.path, field], shown: `${place.shown}.${field}` };
      if (member !== undefined) setOwn(merged, field, this.value(ownValue(merged, field), member, inner));
    }
    return merged;
  }

  #isReplacedWhole(value: Json, { path }: Place): boolean {
    if (Array.isArray(value)) return typeof this.#topology.list(path) !== 'object';
    return !isJsonObject(value) || this.#topology.isAtomicObject(path);
  }

  /** The patch's items keep their order. The others stay ahead of the next item that both lists have. */
  #list(current: Json[], patch: Json[], place: Place): Json[] {
    const kind = this.#topology.list(place.path);
    if (kind === 'atomic') this.atomics.push(place.shown);
    if (typeof kind !== 'object') return patch;

    const identify = (item: Json): string | undefined => identityOf(item, kind.keys, kind.defaults);
    const patchIds = patch.map(identify);
    const patched = checkIdentities(patchIds, kind.keys, place);
    const currentIds = current.map(identify);
    const positions = new Map(currentIds.map((id, index) => [id, index] as const).reverse());
    const shared = patchIds.flatMap((id) => positions.get(id) ?? []);

    const merged: Json[] = [];
    let cursor = 0;
    let sharedSeen = 0;
    const keepUpTo = (end: number | undefined): void => {
      for (; cursor < current.length && cursor !== end; cursor++) {
        if (!patched.has(currentIds[cursor])) merged.push(current[cursor] as Json);
      }
    };
    patch.forEach((item, index) => {
      keepUpTo(shared[sharedSeen]);
      const position = positions.get(patchIds[index]);
      if (position !== undefined) sharedSeen++;
      const existing = position === undefined ? undefined : current[position];
      merged.push(this.value(existing, item, { path: place.path, shown: `${place.shown}[${index}]` }));
    });
    keepUpTo(undefined);
    return merged;
  }
}

/** `undefined` for an item that lacks a key. */
function identityOf(item: Json, keys: MergeKeys, defaults: JsonObject): string | undefined {
  if (keys.length === 0) return canonicalJson(item);
  const values = keys.map((key) => (isJsonObject(item) ? (ownValue(item, key) ?? ownValue(defaults, key)) : undefined));
  return values.includes(undefined) ? undefined : JSON.stringify(values);
}

function checkIdentities(ids: (string | undefined)[], keys: MergeKeys, { shown }: Place): Set<string | undefined> {
  const distinct = new Set(ids);
  if (distinct.has(undefined)) {
    throw new EvaluationError(`${shown}: associative list has an element that omits a key field (${keys.join(', ')})`);
  }
  if (distinct.size < ids.length) throw new EvaluationError(`${shown}: duplicate entries for one key`);
  return distinct;
}

/**
 * Merges as server-side apply does for fields that nobody owns: nothing is ever removed. Gives `object` itself when
 * nothing changes. Replacing an atomic value can drop what others put in it, so that is an error unless allowed.
 */
export function mergeStructured(
  object: JsonObject,
  patch: JsonObject,
  topology: Topology,
  atomics: AtomicValues,
): JsonObject {
  const merge = new Merge(topology);
  const merged = merge.value(object, patch, { path: [], shown: '' }) as JsonObject;
  if (atomics === 'refuse' && merge.atomics.length > 0) {
    const places = merge.atomics.join(', ');
    throw new EvaluationError(`invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs: ${places}`);
  }
  return jsonEquals(merged, object) ? object : merged;
}
