export type Json = null | boolean | number | string | Json[] | JsonObject;

/** A member whose value is `undefined` counts as absent, as it does for `JSON.stringify`. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a member without reaching the prototype, so `constructor` and `__proto__` are ordinary keys. */
export function ownValue<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Follows member names from `value`. `undefined` if one is absent, or is asked of what is not an object. */
export function memberAt(value: Json | undefined, ...names: readonly string[]): Json | undefined {
  return names.reduce((inner, name) => (isJsonObject(inner) ? ownValue(inner, name) : undefined), value);
}

/** Writes a member. Plain assignment to `__proto__` would replace the prototype instead. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key === '__proto__') {
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    object[key] = value;
  }
}

export function jsonEquals(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true;
  if (Array.isArray(left)) {
    return Array.isArray(right) && left.length === right.length && left.every((item, i) => jsonEquals(item, right[i]));
  }
  if (!isJsonObject(left) || !isJsonObject(right)) return false;
  for (const key in left) if (!jsonEquals(left[key], ownValue(right, key))) return false;
  for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
  return true;
}
