import { expect, test } from 'vitest';
import * as units from './index.ts';

const quantity = (text) => units.parseQuantity(text)!;

test.each([
  ['1.5Gi', '1536Mi'],
  ['0.5', '500m'],
  ['1000', '1k'],
  ['1024', '1024'],
  ['1024Ki', '1Mi'],
  ['0.5Ki', '512'],
  ['1.0001Ki', '1024102400u'],
  ['-2000Mi', '-2000Mi'],
  ['12e4', '120e3'],
  ['1E', '1E'],
  ['1E3', '1e3'],
  ['+007.', '7'],
  ['0.1n', '1n'],
  ['-0.1n', '-1n'],
  ['9Ei', '9223372036854775807'],
  ['Mi', '0'],
])('%s is written %s', (text, canonical) => {
  expect(units.formatQuantity(quantity(text))).toBe(canonical);
});

test.each(['', ' 1', '1K', '1mi', '1e', '1.2.3', '1h', '1e1001', '9'.repeat(1001)])('refuses case %#', (text) => {
  expect(units.parseQuantity(text)).toBeUndefined();
});

test.each([
  ['1Gi', '1G', 1],
  ['1000m', '1', 0],
  ['-1', '1n', -1],
  ['9007199254740993', '9007199254740992', 1],
])('compares %s with %s exactly', (left, right, expected) => {
  expect(units.compareQuantities(quantity(left), quantity(right))).toBe(expected);
});

test.each([
  ['addQuantities', '1Gi', '512Mi', '1536Mi'],
  ['addQuantities', '0', '1Ki', '1Ki'],
  ['subtractQuantities', '1', '1100m', '-100m'],
  ['multiplyQuantity', '100Mi', '1.5', '150Mi'],
  ['divideQuantity', '1k', '3', '333'],
  ['divideQuantity', '100m', '3', '33m'],
  ['divideQuantity', '1', '0.3', '3300m'],
  ['divideQuantity', '6G', '2e3', '3M'],
  ['divideQuantity', '1.5Ki', '7', '219428571428n'],
])('%s(%s, %s) is %s', (operation, left, right, expected) => {
  expect(units.formatQuantity(units[operation](quantity(left), quantity(right)))).toBe(expected);
});
