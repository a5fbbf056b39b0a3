import { expect, test } from 'vitest';
import { parsePolicy, policyName } from './selection.ts';

test.each([
  ['quota', { kind: 'ClusterPolicy', name: 'quota' }],
  ['gpol/quota', { kind: 'Policy', namespace: 'gpol', name: 'quota' }],
  ['gpol:quota', { kind: 'GeneratingPolicy', name: 'quota' }],
  ['nmpol:team/quota', { kind: 'NamespacedMutatingPolicy', namespace: 'team', name: 'quota' }],
])('%s is read as it is printed', (text, policy) => {
  expect(parsePolicy(text)).toEqual(policy);
  expect(policyName(policy)).toBe(text);
});

test.each(['', 'a/b/c', 'gpol:team/quota', 'ngpol:quota', 'other:quota'])('"%s" names no policy', (text) => {
  expect(() => parsePolicy(text)).toThrow('a policy must be named as');
});
