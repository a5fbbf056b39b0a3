import { expect, test } from 'vitest';
import { read } from './scene.test-support.ts';

const UNFILTERED = ['shop', 'shop-test', 'bank', 'istio-system'];
const CHECK = { message: 'say who', pattern: { metadata: { labels: { owner: '?*' } } } };
const any = (...filters) => ({ any: filters.map((resources) => ({ resources })) });

const classic = (rule, spec = {}) =>
  read('ClusterPolicy', {
    spec: {
      background: false,
      ...spec,
      rules: [{ name: 'owner', match: any({ kinds: ['Pod'] }), validate: CHECK, ...rule }],
    },
  });

test("a rule and those that autogen made of it are one record, which the install's filters confine", () => {
  const { records, places } = classic({});
  expect(records).toMatchObject([{ name: 'it/owner', part: 'owner', effect: 'audit', severity: 'Warning' }]);
  expect(records[0].resourceTargets).toEqual([
    { apiGroups: [''], resources: ['pods'] },
    { apiGroups: ['apps'], resources: ['deployments'] },
  ]);
  expect(places).toEqual(UNFILTERED);
});

test.for([
  ['a wildcard', { match: any({ kinds: ['Pod'], namespaces: ['shop*'] }) }, ['shop', 'shop-test']],
  [
    'a namespace selector',
    { match: any({ kinds: ['Service'], namespaceSelector: { matchLabels: { tier: 'g*' } } }) },
    ['shop'],
  ],
  [
    'either filter',
    { match: any({ kinds: ['Pod'], namespaces: ['bank'] }, { kinds: ['Service'], namespaces: ['shop'] }) },
    ['shop', 'bank'],
  ],
  [
    'a selector that some object may meet',
    { match: any({ kinds: ['Pod'], names: ['x'], selector: { matchLabels: { a: 'b' } } }) },
    UNFILTERED,
  ],
  ['an exclusion', { exclude: any({ namespaces: ['shop*'] }, { names: ['x'] }) }, ['bank', 'istio-system']],
  ['an exclusion of some objects only', { exclude: any({ namespaces: ['bank'], names: ['x'] }) }, UNFILTERED],
  [
    'an exclusion of one operation only',
    { exclude: any({ namespaces: ['bank'], operations: ['UPDATE'] }) },
    UNFILTERED,
  ],
  ['a cluster-scoped kind', { match: any({ kinds: ['StorageClass'] }) }, []],
  [
    'the Namespace itself',
    { match: any({ kinds: ['Namespace'], selector: { matchLabels: { tier: 'gold' } } }) },
    ['shop'],
  ],
  ['a subresource', { match: any({ kinds: ['Pod/exec'], operations: ['CONNECT'], namespaces: ['bank'] }) }, ['bank']],
])('is placed by %s', ([, rule, places]) => expect(classic(rule).places).toEqual(places));

test("selects a workload by its Pods' labels, or by its own, as the kind says", () => {
  const selector = { matchLabels: { app: 'web' } };
  const ofPods = classic({ match: any({ kinds: ['Pod'], selector }) });
  expect([ofPods.selects({ app: 'web' }), ofPods.selects({}, { labels: { app: 'web' } })]).toEqual([true, false]);
  const ofDeployments = classic({ match: any({ kinds: ['Deployment'] }), exclude: any({ selector }) });
  expect([ofDeployments.selects({ app: 'web' }), ofDeployments.selects({}, { labels: { app: 'web' } })]).toEqual([
    true,
    false,
  ]);
  expect(classic({ match: any({ kinds: ['Service'] }) }).selects({})).toBe(false);
});

test("the rule's failure action and its overrides decide the severity in each namespace", () => {
  const failureActionOverrides = [{ action: 'Audit', namespaceSelector: { matchLabels: { tier: 'gold' } } }];
  const { index } = classic(
    { validate: { ...CHECK, failureAction: 'Enforce', failureActionOverrides } },
    { validationFailureAction: 'Audit' },
  );
  expect(index.inNamespace('bank')).toMatchObject([{ effect: 'deny', severity: 'Critical' }]);
  expect(index.inNamespace('shop')).toMatchObject([{ effect: 'audit', severity: 'Warning' }]);
  expect(index.inNamespace('shop', { severity: 'Critical' })).toEqual([]);
});

test('an enforced check of images can block', () => {
  const verifyImages = [{ imageReferences: ['example.com/*'], failureAction: 'Enforce', verifyDigest: true }];
  expect(classic({ validate: undefined, verifyImages }).records).toMatchObject([
    { severity: 'Critical', details: { ruleType: 'verifyImages' } },
  ]);
});

test('a mutation only informs', () => {
  const mutate = { patchStrategicMerge: { metadata: { labels: { a: 'b' } } } };
  expect(classic({ validate: undefined, mutate }).records).toMatchObject([{ effect: 'mutate', severity: 'Info' }]);
});

test('a CEL policy is one record', () => {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }];
  const matchConstraints = {
    resourceRules,
    namespaceSelector: { matchLabels: { tier: 'gold' } },
    objectSelector: { matchLabels: { app: 'web' } },
  };
  const spec = { validationActions: ['Deny'], matchConstraints, validations: [{ expression: 'false', message: 'no' }] };
  const { records, places, selects } = read('ValidatingPolicy', { spec });
  expect(records).toMatchObject([{ name: 'it', severity: 'Critical', details: { validationMessage: 'no' } }]);
  expect([places, selects({ app: 'web' }), selects({})]).toEqual([['shop'], true, false]);
});

test('a policy that does not compile cannot be read', () => {
  expect(() => classic({ match: 'everything' })).toThrow('spec.rules[0].match');
});

test("a namespace's records follow its labels, and the policy's going", () => {
  const namespaceSelector = { matchLabels: { tier: 'gold' } };
  const { index, records } = classic({ match: any({ kinds: ['Pod'], namespaceSelector }) });
  const counts = [index.inNamespace('bank').length];
  index.setNamespace('bank', { tier: 'gold' });
  counts.push(index.inNamespace('bank').length);
  index.replace(records[0].source, []);
  counts.push(index.inNamespace('bank').length);
  index.replace(records[0].source, records);
  expect([...counts, index.inNamespace('bank').length]).toEqual([0, 1, 0, 1]);
});
