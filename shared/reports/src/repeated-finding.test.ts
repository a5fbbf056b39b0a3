import { expect, test } from 'vitest';
import { findingOf, repeatedFindingOf } from './index.ts';

const policy = { ref: { kind: 'ClusterPolicy', name: 'p' }, annotations: {} };
const usual = { policy, rule: { name: 'r' }, status: 'pass', message: 'fine', properties: { a: 'b' } };

test('a rule that repeats itself gets the same object', () => {
  expect(repeatedFindingOf({ ...usual, properties: { a: 'b' } })).toBe(repeatedFindingOf(usual));
});

test.each([
  { status: 'fail' },
  { message: 'other' },
  { properties: { a: 'c' } },
  { exceptions: [{ name: 'e' }] },
  { policy: { ...policy, annotations: { 'policies.kyverno.io/severity': 'high' } } },
])('%j is not taken for a repeat', (change) => {
  repeatedFindingOf(usual);
  expect(repeatedFindingOf({ ...usual, ...change })).toEqual(findingOf({ ...usual, ...change }));
});
