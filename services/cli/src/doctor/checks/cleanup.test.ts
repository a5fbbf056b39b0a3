import { toStoredPolicy } from '@reeve/policies';
import { expect, test } from 'vitest';
import { examineSchedule } from './cleanup.ts';

const WIDGETS = ['v2', 'v1'].map((version) => ({
  ...{ apiVersion: `shop.test/${version}`, group: 'shop.test', version, kind: 'Widget', plural: 'widgets' },
  ...{ namespaced: true, verbs: ['list', 'delete'], subresources: [] },
}));

async function findingsOn({ namespace, schedule = '@daily', status, allowed = true }) {
  const policy = toStoredPolicy({
    apiVersion: 'kyverno.io/v2',
    kind: namespace ? 'CleanupPolicy' : 'ClusterCleanupPolicy',
    metadata: { name: 'tidy', namespace },
    spec: { schedule, match: { any: [{ resources: { kinds: ['shop.test/v1/Widget', 'shop.test/v2/Widget'] } }] } },
    status,
  });
  const kube = {
    discovery: { select: async (selects) => WIDGETS.filter(selects) },
    create: async () => ({ status: { allowed } }),
  };
  const findings = [];
  const patient = { kube, names: { install: 'reeve', namespace: 'policy' } };
  for await (const finding of examineSchedule(policy, 'cleaner', patient)) findings.push(Object.values(finding).join());
  return findings;
}

test('a namespaced policy is granted its namespace alone, and a kind is named once for all its versions', async () => {
  const role = 'reeve:widgets.shop.test:delete-list';
  expect(await findingsOn({ namespace: 'team', allowed: false })).toEqual([
    expect.stringContaining(
      `kubectl -n team create role ${role} --verb=delete,list --resource=widgets.shop.test && ` +
        `kubectl -n team create rolebinding ${role} --role=${role} --serviceaccount=policy:cleaner`,
    ),
  ]);
  expect(await findingsOn({ allowed: false })).toEqual([expect.stringContaining(`create clusterrole ${role}`)]);
});

test('a schedule that never comes is a finding, and one that has had its only run is not', async () => {
  expect(await findingsOn({ schedule: '0 0 30 2 *' })).toEqual([expect.stringContaining('will never run')]);
  const status = { lastExecutionTime: '2020-06-01T12:00:00Z' };
  expect(await findingsOn({ schedule: '0 12 1 6 * 2020', status })).toEqual([]);
});
