import { isJsonObject, ownValue, setOwn, type JsonObject } from './json-value.ts';

/** Lays `top` over `base`: objects merge member by member, and anything else in `top` wins. Changes neither. */
export function overlay<T extends JsonObject>(base: T, top: JsonObject): T {
  const merged = { ...base };
  for (const [key, value] of Object.entries(top)) {
    if (value === undefined) continue;
    const below = ownValue(base, key);
    setOwn(merged, key, isJsonObject(below) && isJsonObject(value) ? overlay(below, value) : value);
  }
  return merged;
}
