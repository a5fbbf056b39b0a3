import { isJsonObject, jsonEquals, ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import { mergeKeysFor, type MergeKeyFinder, type MergeKeys } from './merge-keys.ts';

/** What the policy said about a part of a patch. A symbol, so that no data from a variable can say it. */
const INSTRUCTION = Symbol('instruction');

/** `$patch: delete`, `$patch: replace`, or the index of the list item that the anchors chose. */
export type Instruction = 'delete' | 'replace' | number;

export function instruct<T extends JsonObject | Json[]>(patch: T, instruction: Instruction): T {
  return Object.assign(patch, { [INSTRUCTION]: instruction });
}

function instructionOf(patch: Json): Instruction | undefined {
  if (typeof patch !== 'object' || patch === null) return undefined;
  return (patch as { [INSTRUCTION]?: Instruction })[INSTRUCTION];
}

interface Place {
  keysOf: MergeKeyFinder;
  parent: string;
  field: string;
  /** Whether a patch that only removes members makes the empty object to remove them from, as it does in Kyverno. */
  makesParents: boolean;
}

function isSameItem(item: Json, patch: Json, [key, ...others]: MergeKeys): boolean {
  if (key === undefined || !isJsonObject(item) || !isJsonObject(patch) || patch[key] === undefined) {
    return jsonEquals(item, patch);
  }
  const agree = (name: string): boolean => item[name] === undefined || (patch[name] ?? item[name]) === item[name];
  return item[key] === patch[key] && others.every(agree);
}

/** The items that the patch names come first, in its order, as they do in Kyverno. */
function mergeByKey(list: Json[], patch: Json[], keys: MergeKeys, place: Place): Json[] {
  const items: (Json | undefined)[] = [...list];
  const named = new Set<number>();
  for (const change of patch) {
    const chosen = instructionOf(change);
    const found =
      typeof chosen === 'number'
        ? chosen
        : items.findIndex((item) => item !== undefined && isSameItem(item, change, keys));
    const index = found < 0 ? items.length : found;
    items[index] = merge(items[index], change, place);
    named.add(index);
  }
  const first = [...named].map((index) => items[index]);
  return [...first, ...items.filter((_, index) => !named.has(index))].filter((item) => item !== undefined);
}

function mergeList(list: Json[], patch: Json[], place: Place): Json[] {
  const keys = place.keysOf(place.parent, place.field);
  if (keys) return mergeByKey(list, patch, keys, place);
  // Without merge keys the patch is the new list, unless it only edits items that its anchors chose.
  const onlyEdits = patch.length > 0 && patch.every((change) => typeof instructionOf(change) === 'number');
  const items: (Json | undefined)[] = onlyEdits ? [...list] : [];
  for (const change of patch) {
    const chosen = instructionOf(change);
    if (typeof chosen !== 'number') items.push(change === null ? null : merge(undefined, change, place));
    else if (onlyEdits) items[chosen] = merge(items[chosen], change, place);
    else items.push(merge(list[chosen], change, place));
  }
  return items.filter((item) => item !== undefined);
}

function mergeObject(object: JsonObject, patch: JsonObject, place: Place): JsonObject {
  let merged = object;
  for (const [field, change] of Object.entries(patch)) {
    if (change === undefined) continue;
    const before = ownValue(object, field);
    const after = merge(before, change, { ...place, parent: place.field, field });
    if (after === before) continue;
    if (merged === object) merged = { ...object };
    if (after === undefined) Reflect.deleteProperty(merged, field);
    else setOwn(merged, field, after);
  }
  return merged;
}

function createObject(patch: JsonObject, place: Place): JsonObject | undefined {
  const created = mergeObject({}, patch, place);
  const onlyRemoves = Object.keys(created).length === 0 && Object.keys(patch).length > 0;
  return onlyRemoves && !place.makesParents ? undefined : created;
}

/** `undefined` when the patch removes the value. */
function merge(value: Json | undefined, patch: Json, place: Place): Json | undefined {
  const instruction = instructionOf(patch);
  if (patch === null || instruction === 'delete') return undefined;
  const base = instruction === 'replace' ? null : (value ?? null);
  if (Array.isArray(patch)) {
    if (base === null) return mergeList([], patch, place);
    if (Array.isArray(base)) {
      const merged = mergeList(base, patch, place);
      return merged.length === base.length && merged.every((item, i) => item === base[i]) ? base : merged;
    }
  } else if (isJsonObject(patch)) {
    if (isJsonObject(base)) return mergeObject(base, patch, place);
    if (base === null) return createObject(patch, place);
  } else if (base === null || typeof base !== 'object') {
    return patch;
  }
  throw new EvaluationError(`failed to patch resource: ${place.field} has another type in the patch`);
}

/** A strategic merge of a patch that has no anchors left. What does not change is shared with `object`. */
export function strategicMerge(object: JsonObject, patch: Json, makesParents: boolean): JsonObject {
  const field = typeof object.kind === 'string' ? object.kind : 'the resource';
  const merged = merge(object, patch, { keysOf: mergeKeysFor(object), parent: '', field, makesParents });
  if (!isJsonObject(merged)) throw new EvaluationError('failed to patch resource: a patch cannot remove all of it');
  return merged;
}
