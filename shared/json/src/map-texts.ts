import { isJsonObject, setOwn, type Json, type JsonObject } from './json-value.ts';

/** A copy in which every string has been converted, keys included. */
export function mapTexts<T extends Json>(value: T, convert: (text: string) => string): T {
  if (typeof value === 'string') return convert(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, convert)) as T;
  if (!isJsonObject(value)) return value;
  const copy: JsonObject = {};
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) setOwn(copy, convert(key), mapTexts(member, convert));
  }
  return copy as T;
}
