import type { Json } from './json-value.ts';

const QUOTES = 2;

/**
 * The characters that a value takes as JSON, leaving out escapes, without writing it. Counting stops soon after
 * `limit`, so it is quick even for a value whose parts are shared many times over.
 */
export function jsonLength(value: Json, limit: number): number {
  if (typeof value === 'string') return value.length + QUOTES;
  if (typeof value !== 'object' || value === null) return String(value).length;
  // The opening bracket. Each member is followed by a comma, or by the closing one.
  let length = 1;
  if (Array.isArray(value)) {
    for (const item of value) {
      length += jsonLength(item, limit - length) + 1;
      if (length > limit) break;
    }
  } else {
    for (const key in value) {
      const member = value[key];
      if (member !== undefined) length += key.length + QUOTES + 1 + jsonLength(member, limit - length) + 1;
      if (length > limit) break;
    }
  }
  return Math.max(length, '[]'.length);
}
