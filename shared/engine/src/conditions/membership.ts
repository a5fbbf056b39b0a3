import type { Json } from '@reeve/json';
import { compileWildcard, hasWildcard } from '@reeve/wildcard';
import { compileScalarPattern, isRange } from '../patterns/scalar-pattern.ts';
import { textOf } from '../variables/marks.ts';

type Test = (key: Json) => boolean;
type Contains = (key: string) => boolean;

function isScalar(value: Json): boolean {
  return typeof value !== 'object';
}

/** A list that was written as JSON text, as ConfigMaps hold them: `invalid` if the JSON is anything else. */
function parseList(text: string): string[] | 'invalid' | 'not JSON' {
  // Most values are plain words, and a failed parse is slow.
  if (!/^\s*([[{"\d-]|true|false|null)/.test(text)) return 'not JSON';
  try {
    const parsed = (JSON.parse(text) as Json) ?? [];
    return Array.isArray(parsed) && parsed.every((item) => typeof item === 'string') ? parsed : 'invalid';
  } catch {
    return 'not JSON';
  }
}

/** Wildcards count on both sides. */
function containedIn(values: string[]): Contains {
  const exact = new Set(values);
  const patterns = values.filter(hasWildcard).map(compileWildcard);
  return (key) =>
    exact.has(key) ||
    patterns.some((matches) => matches(key)) ||
    (hasWildcard(key) && values.some(compileWildcard(key)));
}

/** What a value holds, as a single key sees it and as each of a list of keys does. Absent where it is unfit. */
interface Collection {
  single?: Contains;
  each?: Contains;
}

function collectionOf(value: Json): Collection {
  if (Array.isArray(value)) {
    const contains = containedIn(value.map(textOf));
    return { single: contains, each: contains };
  }
  if (typeof value !== 'string') return {};
  if (isRange(value)) {
    const inRange = compileScalarPattern(value);
    const contains: Contains = (key) => key === value || inRange(key);
    return { single: contains, each: contains };
  }
  const list = parseList(value);
  if (list === 'invalid') return {};
  if (list === 'not JSON') return { single: compileWildcard(value), each: containedIn([value]) };
  return { single: (key) => key === value || list.includes(key), each: containedIn(list) };
}

/** An unfit value fails both an operator and its opposite. */
function membership(quantifier: 'some' | 'every', wanted: boolean): (value: Json) => Test {
  return (value) => {
    const { single, each } = collectionOf(value);
    const lone = quantifier === 'some' && isScalar(value) && typeof value !== 'string';
    const eachContains = lone ? containedIn([textOf(value)]) : each;
    return (key) => {
      if (Array.isArray(key)) {
        if (eachContains) return key[quantifier]((item) => eachContains(textOf(item)) === wanted);
        return wanted && key.length === 1 && textOf(key[0] ?? null) === value;
      }
      if (!isScalar(key)) return false;
      return single ? single(textOf(key)) === wanted : wanted && textOf(key) === value;
    };
  };
}

export const anyIn = membership('some', true);
export const allIn = membership('every', true);
export const anyNotIn = membership('some', false);
export const allNotIn = membership('every', false);

/** The older `In` and `NotIn` know no ranges, and compare a list of keys without wildcards. */
function olderMembership(wanted: boolean): (value: Json) => Test {
  return (value) => {
    const parsed = typeof value === 'string' ? parseList(value) : value;
    const list = Array.isArray(parsed) ? parsed.map(textOf) : undefined;
    const matches = typeof value === 'string' ? compileWildcard(value) : list && containedIn(list);
    return (key) => {
      if (Array.isArray(key)) {
        if (list) return key.every((item) => list.includes(textOf(item))) === wanted;
        return wanted && key.length === 1 && key[0] === value;
      }
      if (!isScalar(key)) return false;
      if (matches?.(textOf(key))) return wanted;
      return list !== undefined && list.includes(textOf(key)) === wanted;
    };
  };
}

export const isIn = olderMembership(true);
export const isNotIn = olderMembership(false);
