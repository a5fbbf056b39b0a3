import { expect, test } from 'vitest';
import { recordResults } from './result-events.ts';

const subject = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web' };
const policies = Object.fromEntries(['a', 'b'].map((name) => [name, { ref: { kind: 'ClusterPolicy', name } }]));
const result = (policy, status, more?) => ({
  policy: policies[policy],
  rule: { name: 'r', action: { type: 'validate' } },
  status,
  message: 'why',
  ...more,
});

test.each([
  ['a denial', [result('a', 'fail')], true, ['ClusterPolicy: Pod shop/web: [r] fail (blocked); why']],
  [
    'an audit beside a policy that passes',
    [result('a', 'pass'), result('a', 'fail'), result('b', 'pass'), result('b', 'pass')],
    false,
    ['ClusterPolicy: Pod shop/web: [r] fail; why', 'Pod: policy a/r fail: why', 'ClusterPolicy: Pod shop/web: pass'],
  ],
  [
    'an exception',
    [result('a', 'skip', { exceptions: [{ namespace: 'ops', name: 'x' }] })],
    false,
    [
      'PolicyException: resource Pod/shop/web was skipped from policy rule a/r',
      'ClusterPolicy: resource Pod/shop/web was skipped from rule r due to policy exceptions ops/x',
    ],
  ],
])('the Events of %s', (_, results, blocked, expected) => {
  const notes = [];
  const recorder = { wants: () => true, record: ({ regarding, note }) => notes.push(`${regarding.kind}: ${note}`) };
  recordResults(recorder, { source: 'admission', subject, results, blocked });
  expect(notes).toEqual(expected);
});
