import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { reeve } from '../harness/commands.ts';
import { configMap, configMapRef, namespace } from '../harness/objects.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const match = { any: [{ resources: { kinds: ['ConfigMap'], selector: { matchLabels: { judged: 'yes' } } } }] };
const policy = {
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name: 'sizes' },
  spec: {
    rules: [
      { name: 'mark', match, mutate: { patchStrategicMerge: { data: { seen: 'yes' } } } },
      {
        name: 'allowed',
        match,
        context: [{ name: 'allowed', configMap: { namespace: 'shop', name: 'allowed' } }],
        validate: { pattern: { data: { size: '{{ allowed.data.size }}' } } },
      },
    ],
  },
};

const test = testOnStack(undefined, async ({ kube, stateDir }) => {
  writeFileSync(path.join(stateDir, 'policy.json'), JSON.stringify(policy));
  for (const object of [
    namespace('shop'),
    namespace('lab'),
    configMap('shop', 'allowed', { size: 'small' }),
    configMap('shop', 'web', { size: 'small' }, { judged: 'yes' }),
    configMap('lab', 'model', { size: 'huge' }, { judged: 'yes' }),
  ]) {
    await kube.create(object);
  }
});

test.concurrent.for<[string[], number, string]>([
  [[], 1, 'resource lab/ConfigMap/model failed'],
  [['-n', 'shop'], 0, 'pass: 2, fail: 0'],
  [['-r', 'model'], 1, 'pass: 1, fail: 1'],
  [['--cluster-wide-resources'], 0, 'to 0 resource(s)'],
  [['-r', 'gone'], 2, 'gone is no file, and was not found in cluster'],
])('reeve apply --cluster %j judges stored resources with live lookups', async ([flags, code, line], { stack }) => {
  const file = path.join(stack.stateDir, 'policy.json');
  const ran = await reeve(stack.file.kubeconfig, 'apply', file, '--cluster', ...flags);
  expect([ran.code, ran.stdout + ran.stderr]).toEqual([code, expect.stringContaining(line)]);
  expect((await stack.kube.get(configMapRef('shop', 'web')))?.data).toEqual({ size: 'small' });
});
