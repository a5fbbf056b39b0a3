import path from 'node:path';
import { expect, test } from 'vitest';
import { classic, folderOf, settings } from '../../test/fixtures.ts';
import { runPolicies, stageApplication } from '../index.ts';

test('each resource of one run gets random values of its own', async () => {
  const folder = folderOf({
    'policy.yaml': classic({ mutate: { patchStrategicMerge: { data: { token: "{{ random('[a-z]{20}') }}" } } } }),
    'resources.yaml': [settings('a'), settings('b')],
  });
  const none = { payloads: [], targets: [], params: [], crds: [], exceptions: [], exceptionsAmong: {}, settings: [] };
  const files = { policies: [path.join(folder, 'policy.yaml')], resources: [path.join(folder, 'resources.yaml')] };
  const { scene, subjects } = await stageApplication({ ...none, ...files }, {}, expect.unreachable);
  const findings = await Promise.all(subjects.map((subject) => runPolicies(scene, subject)));
  const [first, second] = findings.map(([{ patched }]) => patched.data.token);
  expect(first).toMatch(/^[a-z]{20}$/);
  expect(second).not.toBe(first);
});
