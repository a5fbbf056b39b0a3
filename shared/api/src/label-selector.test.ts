import { expect, test } from 'vitest';
import { compileSelector, formatSelector, isLabelValue } from './label-selector.ts';

const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

test.each([
  [{}, '', true],
  [{ matchLabels: { app: 'web' } }, 'app in (web)', true],
  [{ matchLabels: { app: 'web', tier: 'db' } }, 'app in (web),tier in (db)', false],
  [{ matchLabels: { flag: '' } }, 'flag in ()', true],
  [{ matchLabels: { absent: '' } }, 'absent in ()', false],
  [where('app', 'In', 'db', 'web'), 'app in (db,web)', true],
  [where('app', 'NotIn', 'web'), 'app notin (web)', false],
  [where('absent', 'NotIn', 'web'), 'absent notin (web)', true],
  [where('flag', 'Exists'), 'flag', true],
  [where('constructor', 'Exists'), 'constructor', false],
  [where('example.com/a', 'DoesNotExist'), '!example.com/a', true],
  [where('app', 'DoesNotExist'), '!app', false],
])('%j is written "%s", and selects app=web,flag=: %s', (selector, text, selects) => {
  expect(formatSelector(selector)).toBe(text);
  expect(compileSelector(selector)({ app: 'web', flag: '' })).toBe(selects);
});

test.each([
  [{ matchLabels: { app: 'a),b in (c' } }, '"a),b in (c" cannot be in a label'],
  [{ matchLabels: { app: 'web*' } }, '"web*" cannot be in a label'],
  [where('!app', 'Exists'), '"!app" cannot be in a label'],
  [where('', 'Exists'), '"" cannot be in a label'],
  [where('app', 'In'), 'In on app needs values'],
])('%j is refused, since the server would read it otherwise', (selector, problem) => {
  expect(() => formatSelector(selector)).toThrow(problem);
});

test('a label value has at most 63 characters, and a letter or digit at each end', () => {
  const values = ['', 'a', 'A_b.c-9', 'a'.repeat(63), 'a'.repeat(64), '-a', 'a.', 'a b', 'a\n'];
  expect(values.filter(isLabelValue)).toEqual(values.slice(0, 4));
});
