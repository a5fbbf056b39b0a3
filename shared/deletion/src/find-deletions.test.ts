import { compilePolicy } from '@reeve/engine';
import { expect, test } from 'vitest';
import { findDeletions } from './find-deletions.ts';
import { deleteRuleOf } from './timetable.ts';

const WIDGETS = ['v2', 'v1'].map((version) => ({
  ...{ apiVersion: `shop.test/${version}`, group: 'shop.test', version, kind: 'Widget', plural: 'widgets' },
  ...{ namespaced: false, verbs: ['list', 'delete'], subresources: [] },
}));
const NAMES = { v1: ['old', 'both'], v2: ['new', 'both'] };

const classic = {
  apiVersion: 'kyverno.io/v2',
  kind: 'ClusterCleanupPolicy',
  spec: {
    match: {
      any: Object.entries(NAMES).map(([version, names]) => ({
        resources: { kinds: [`shop.test/${version}/Widget`], names },
      })),
    },
  },
};
const cel = {
  apiVersion: 'policies.kyverno.io/v1',
  kind: 'DeletingPolicy',
  spec: {
    matchConstraints: {
      matchPolicy: 'Exact',
      resourceRules: Object.entries(NAMES).map(([version, resourceNames]) => ({
        ...{ apiGroups: ['shop.test'], apiVersions: [version], resources: ['widgets'], resourceNames },
      })),
    },
  },
};

test.each([classic, cel])('a $kind that names a kind in two versions finds the objects of each, once', async (raw) => {
  const { policy } = compilePolicy({ ...raw, metadata: { name: 'tidy' }, spec: { ...raw.spec, schedule: '@daily' } });
  const kube = {
    discovery: { select: async (selects) => WIDGETS.filter(selects) },
    async *pages({ apiVersion, kind, name: only }) {
      const names = ['old', 'new', 'both', 'neither'].filter((name) => (only ?? name) === name);
      yield { items: names.map((name) => ({ apiVersion, kind, metadata: { name, uid: name } })) };
    },
  };
  const configuration = { current: { isFiltered: () => false } };
  const search = { policy, rule: deleteRuleOf(policy), kube, configuration, policies: { exceptions: [] } };
  const found = [];
  for await (const { object } of findDeletions(search)) found.push(`${object.apiVersion} ${object.metadata.name}`);
  expect(found).toEqual(['shop.test/v1 old', 'shop.test/v1 both', 'shop.test/v2 new']);
});
