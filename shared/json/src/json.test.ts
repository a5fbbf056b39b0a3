import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, jsonEquals, overlay, ownValue, setOwn } from './index.ts';

test('canonical JSON sorts members at every depth, keeps the order of lists, and leaves out undefined', () => {
  const value = { b: [2, { z: null, y: 'é"' }, 1], a: undefined, 10: true, 9: false };
  expect(canonicalJson(value)).toBe('{"10":true,"9":false,"b":[2,{"y":"é\\"","z":null},1]}');
});

test('values are equal exactly when their canonical text is', () => {
  const small = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 0, '0', false),
      fc.array(tie('json'), { maxLength: 1 }),
      fc.dictionary(fc.constantFrom('a', '0', 'constructor', '__proto__'), tie('json'), { maxKeys: 2 }),
    ),
  })).json;
  const agree = fc.property(small, small, (a, b) => {
    expect(jsonEquals(a, b)).toBe(canonicalJson(a) === canonicalJson(b));
    expect(jsonEquals(a, JSON.parse(canonicalJson(a)))).toBe(true);
  });
  fc.assert(agree, { seed: 1, numRuns: 1_000 });
});

test.each([
  [{ a: undefined }, {}, true],
  [{ a: null }, {}, false],
  [[], {}, false],
  [[1, 2], [2, 1], false],
  [{ a: 1, b: 2 }, { b: 2, a: 1 }, true],
])('%j and %j are equal: %s', (a, b, equal) => {
  expect([jsonEquals(a, b), jsonEquals(b, a)]).toEqual([equal, equal]);
});

test('an overlay merges objects, replaces lists and scalars, and changes neither side', () => {
  const base = { kept: 1, deep: { a: 1, list: [1, 2] }, nulled: { a: 1 } };
  const top = { kept: undefined, deep: { b: 2, list: [3] }, nulled: null };
  const before = structuredClone([base, top]);
  expect(overlay(base, top)).toEqual({ kept: 1, deep: { a: 1, b: 2, list: [3] }, nulled: null });
  expect([base, top]).toEqual(before);
});

test('__proto__ and constructor are ordinary keys', () => {
  const object = {};
  expect([ownValue(object, 'constructor'), ownValue(object, '__proto__')]).toEqual([undefined, undefined]);
  setOwn(object, '__proto__', { a: 1 });
  const merged = overlay(object, JSON.parse('{"__proto__":{"b":2}}'));
  expect(canonicalJson(merged)).toBe('{"__proto__":{"a":1,"b":2}}');
  expect(Object.getPrototypeOf(merged)).toBe(Object.prototype);
});
