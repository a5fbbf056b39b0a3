import { KubeError } from '@reeve/kube';
import { toStoredPolicy } from '@reeve/policies';
import { expect, test } from 'vitest';
import { PolicyHistory } from './policy-history.ts';
import { runPass } from './run-pass.ts';
import { PairIndex } from './sync/pair-index.ts';

const SERVED = ['Pod', 'Service', 'ConfigMap'].map((kind) => ({
  apiVersion: 'v1',
  group: '',
  version: 'v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
  verbs: ['list', 'create'],
  subresources: [],
}));
const objectOf = (kind, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { namespace: 'team', name: 'one', uid: kind, ...metadata },
});
const policyOf = (apiVersion, kind, spec) =>
  toStoredPolicy({ apiVersion, kind, metadata: { name: 'policy', uid: 'u', generation: 1 }, spec });

/** Gives what runs one pass, in which one kind may fail to be listed, and tells the kinds that it published for. */
function passesOver(policy, objects) {
  const done = async () => undefined;
  const history = new PolicyHistory({ put: done, delete: done });
  return async (failingKind?) => {
    const published = [];
    const kube = {
      within: () => kube,
      discovery: {
        requireAnswering: () => undefined,
        select: async (passes) => SERVED.filter(passes),
        resolve: async ({ kind }) => SERVED.find((each) => each.kind === kind),
      },
      async *pages({ kind }) {
        if (kind === failingKind) throw new KubeError(500, { message: 'not now' });
        yield { items: objects.filter((object) => object.kind === kind) };
      },
    };
    const options = {
      kube,
      history,
      policies: { get: () => policy, exceptions: [] },
      scope: { ledger: { covers: () => false }, configuration: { current: { isFiltered: () => false } } },
      store: { bus: { awaitConnection: done }, queue: { subjects: async () => ({}) } },
      tracker: { changed: { until: done }, outputsSettled: true, cluster: { outputs: done }, index: new PairIndex(1) },
      publisher: { publish: async (wanted) => void published.push(...wanted.map(({ trigger }) => trigger.kind)) },
    };
    await runPass(policy.key, options, new AbortController().signal).catch(({ errors }) =>
      published.push(`${errors.length} failed`),
    );
    return published;
  };
}

test("a policy's change reaches a kind that could not be listed at first, and no kind twice", async () => {
  const policy = policyOf('policies.kyverno.io/v1', 'MutatingPolicy', {
    evaluation: { mutateExisting: { enabled: true } },
    matchConstraints: {
      resourceRules: [
        { apiGroups: [''], apiVersions: ['v1'], resources: ['pods', 'services'], operations: ['CREATE'] },
      ],
    },
    targetMatchConstraints: { expression: 'resource.Get("v1", "configmaps", "team", "one")' },
    mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression: '[JSONPatch{op: "remove", path: "/data"}]' } }],
  });
  const pass = passesOver(policy, [objectOf('Pod'), objectOf('Service')]);
  expect([await pass('Service'), await pass('Service'), await pass('Pod'), await pass()]).toEqual([
    ['Pod', '1 failed'],
    ['1 failed'],
    ['Service', '1 failed'],
    [],
  ]);
});

test("Kyverno's outputs are searched for until one search has succeeded", async () => {
  const generate = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'one', synchronize: true, data: {} };
  const rules = [{ name: 'rule', match: { any: [{ resources: { kinds: ['Pod'] } }] }, generate }];
  const labels = {
    'generate.kyverno.io/policy-name': 'policy',
    'generate.kyverno.io/rule-name': 'rule',
    'generate.kyverno.io/trigger-uid': 'Pod',
  };
  const policy = policyOf('kyverno.io/v1', 'ClusterPolicy', { rules });
  const pass = passesOver(policy, [objectOf('Pod'), objectOf('ConfigMap', { labels })]);
  expect([await pass('ConfigMap'), await pass(), await pass('ConfigMap')]).toEqual([['1 failed'], ['Pod'], []]);
});
