import { isJsonObject, jsonEquals, ownValue, type Json, type JsonObject } from '@reeve/json';

export type PatchOperation = { op: 'add' | 'replace'; path: string; value: Json } | { op: 'remove'; path: string };

function below(path: string, key: string): string {
  return `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

function diffMembers(before: JsonObject, after: JsonObject, path: string, patch: PatchOperation[]): void {
  for (const key of Object.keys(before)) {
    if (before[key] !== undefined && ownValue(after, key) === undefined) {
      patch.push({ op: 'remove', path: below(path, key) });
    }
  }
  for (const key of Object.keys(after)) {
    const [old, value] = [ownValue(before, key), after[key]];
    if (value === old || value === undefined) continue;
    if (old === undefined) patch.push({ op: 'add', path: below(path, key), value });
    else diffValues(old, value, below(path, key), patch);
  }
}

/** Items that end both lists are left alone, so that an item put in front does not rewrite those behind it. */
function diffItems(before: Json[], after: Json[], path: string, patch: PatchOperation[]): void {
  let [oldEnd, newEnd] = [before.length, after.length];
  while (oldEnd > 0 && newEnd > 0 && jsonEquals(before[oldEnd - 1], after[newEnd - 1]))
    [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  for (let i = oldEnd - 1; i >= newEnd; i--) patch.push({ op: 'remove', path: `${path}/${i}` });
  after.slice(0, newEnd).forEach((value, i) => {
    if (i < oldEnd) diffValues(before[i] ?? null, value, `${path}/${i}`, patch);
    else patch.push({ op: 'add', path: `${path}/${i}`, value });
  });
}

function diffValues(before: Json, after: Json, path: string, patch: PatchOperation[]): void {
  if (before === after) return;
  if (isJsonObject(before) && isJsonObject(after)) diffMembers(before, after, path, patch);
  else if (Array.isArray(before) && Array.isArray(after)) diffItems(before, after, path, patch);
  else patch.push({ op: 'replace', path, value: after });
}

/** The JSON Patch that turns one object into the other. Parts that they share are not visited. */
export function diffObjects(before: JsonObject, after: JsonObject): PatchOperation[] {
  const patch: PatchOperation[] = [];
  diffValues(before, after, '', patch);
  return patch;
}
