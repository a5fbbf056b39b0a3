import { expect, test } from 'vitest';
import { cluster, inputOf, POD, ruleOf } from '../../test/fixtures.ts';
import { OPERATORS } from './operators.ts';

test.each([
  ['web-1', 'Equals', 'web-*', true],
  ['web-*', 'Equals', 'web-1', false],
  ['1Gi', 'Equals', '1024Mi', true],
  ['1h', 'Equals', 3600, true],
  [3, 'Equals', '3', true],
  ['3', 'Equals', 3, false],
  [true, 'Equals', 'true', false],
  [{ a: [1] }, 'Equals', { a: [1] }, true],
  ['', 'Equals', '', true],
  ['0', 'NotEquals', '', true],
  [null, 'NotEquals', 'a', false],
  ['b', 'AnyIn', ['a', 'b*'], true],
  [['x', 'b'], 'AnyIn', ['a', 'b'], true],
  [['x', 'b'], 'AllIn', ['a', 'b'], false],
  [['x', 'b'], 'AnyNotIn', ['a', 'b'], true],
  [['x', 'b'], 'AllNotIn', ['a', 'b'], false],
  [[], 'AllIn', ['a'], true],
  [[], 'AnyNotIn', ['a'], false],
  ['*.io', 'AnyIn', ['reg.io'], true],
  ['b', 'AnyIn', '["a", "b"]', true],
  ['b', 'AnyNotIn', '{"a": 1}', false],
  [[80, 443], 'AllIn', '1-1024', true],
  [[80, 8080], 'AnyNotIn', '1-1024', true],
  ['512Mi', 'AnyIn', '1Gi-2Gi', false],
  [[1, 2], 'AnyIn', 2, true],
  ['a', 'In', ['a'], true],
  [['a', 'c'], 'NotIn', ['a', 'b'], true],
  ['c', 'NotIn', '["a"]', true],
  [2, 'GreaterThan', '1.5', true],
  ['2Gi', 'GreaterThan', '900Mi', true],
  ['90m', 'GreaterThan', '1h', true],
  ['100m', 'LessThan', '1', true],
  ['1.10.0', 'GreaterThanOrEquals', '1.9.0', true],
  ['abc', 'LessThanOrEquals', 'abd', false],
  ['2m', 'DurationGreaterThan', 60, true],
  [60, 'DurationLessThanOrEquals', '1m', true],
])('%j %s %j is %s', (key, operator, value, expected) => {
  expect(OPERATORS[operator](value)(key)).toBe(expected);
});

const yes = { key: 1, operator: 'Equals', value: 1 };
const no = { key: 1, operator: 'Equals', value: 2, message: 'not two' };
const broken = { key: '{{ request.object.nothing }}', operator: 'Equals', value: 1 };

test.each([
  [[yes, yes], { status: 'pass', value: true }],
  [
    { any: [no, yes, broken], all: [yes] },
    { status: 'pass', value: true },
  ],
  [
    { any: [yes], all: [no, broken] },
    { status: 'skip', message: 'preconditions not met; not two' },
  ],
  [{ any: [] }, { status: 'skip', message: 'preconditions not met' }],
  [
    { any: null, all: [yes] },
    { status: 'pass', value: true },
  ],
  [[broken], { status: 'error', message: expect.stringContaining('spec.rules[0].preconditions[0].key') }],
])('decides %j', (preconditions, outcome) => {
  expect(ruleOf({ preconditions }).conditions(inputOf(POD), cluster())).toEqual(outcome);
});
