import { expect, test } from 'vitest';
import { proposalLines } from './check-lines.ts';

test('a patch is followed by the refusals that it leaves', () => {
  const privileged = { outcome: 'deny', kind: 'Policy', policy: 'unprivileged', message: 'privileged' };
  const quota = { outcome: 'deny', kind: 'ResourceQuota', policy: 'compute', message: 'exceeded quota' };
  const proposal = { patch: [{ op: 'remove', path: '/a' }], remaining: 1, uncured: [quota] };
  const objects = [{ kind: 'Pod', name: 'a', verdict: 'blocked', findings: [privileged, quota], proposal }];
  expect(proposalLines({ objects }).map((line) => line.trim())).toEqual([
    'Pod a: evaluated again with this JSON Patch, 1 refusal of it would remain',
    '[{"op":"remove","path":"/a"}]',
    'deny      ResourceQuota compute',
    'exceeded quota',
  ]);
});
