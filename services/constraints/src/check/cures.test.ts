import { expect, test } from 'vitest';
import { proposePatch } from './cures.ts';

const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: { containers: [{ name: 'a' }] } };
const finding = (name, outcome = 'deny') => ({
  outcome,
  origin: { group: '', kind: 'ValidatingPolicy', name },
  summary: '',
});
const isNonRoot = ({ spec }) => spec.containers[0].securityContext?.runAsNonRoot === true;
const propose = (judge) => proposePatch(pod, judge(pod), async (patched) => judge(patched));

test('a patch holds only what the proof needs', async () => {
  expect(await propose((each) => [finding('other'), ...(isNonRoot(each) ? [] : [finding('root')])])).toEqual({
    patch: [{ op: 'add', path: '/spec/containers/0/securityContext', value: { runAsNonRoot: true } }],
    cured: [finding('root')],
    remaining: 1,
  });
});

test.each([
  ['changes nothing', () => [finding('root')]],
  ['brings another refusal', (each) => [finding(isNonRoot(each) ? 'other' : 'root')]],
  ['only keeps the rule from being evaluated', (each) => [finding('root', isNonRoot(each) ? 'unknown' : 'deny')]],
])('none is proposed that %s', async (_, judge) => {
  expect(await propose(judge)).toBeUndefined();
});
