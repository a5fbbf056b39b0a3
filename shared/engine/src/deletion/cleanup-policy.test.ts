import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, POD } from '../../test/fixtures.ts';
import { compilePolicy } from '../index.ts';

const anyOf = (...resources) => ({ any: resources.map((each) => ({ resources: each })) });
const is = (key, value) => ({ key: `{{ ${key} }}`, operator: 'Equals', value });

function compile({ namespace, name = 'tidy', version = 'v2', ...spec }) {
  return compilePolicy({
    apiVersion: `kyverno.io/${version}`,
    kind: namespace ? 'CleanupPolicy' : 'ClusterCleanupPolicy',
    metadata: { name, namespace },
    spec: { schedule: '0 * * * *', match: anyOf({ kinds: ['Pod'] }), ...spec },
  });
}

async function fateOf(spec, target = POD, lookups = cluster()) {
  const [{ matcher, action }] = compile(spec).policy.rules;
  if (!(await matcher.matches(inputOf(target), lookups))) return 'unmatched';
  return (await action.evaluate(inputOf(target), lookups)).status;
}

test('it compiles, in both versions, to a rule that deletes and that admission never sees', () => {
  expect(compile({ version: 'v2beta1', deletionPropagationPolicy: 'Orphan' }).policy).toMatchObject({
    admission: false,
    background: false,
    rules: [
      { matcher: { kinds: [{ kind: 'Pod', subresource: '' }] }, action: { type: 'delete', propagation: 'Orphan' } },
    ],
  });
});

describe('conditions', () => {
  const [holds, fails, broken] = [is('target.spec.priority', 3), is('target.spec.priority', 4), is('target.nope', 1)];

  test.each([
    [undefined, 'pass'],
    [{ any: [], all: [holds] }, 'pass'],
    [{ any: [fails, holds], all: [holds] }, 'pass'],
    [{ any: [fails], all: [holds] }, 'skip'],
    [{ any: [broken], all: [fails] }, 'skip'],
    [{ any: [broken, holds] }, 'error'],
    [{ all: [{ ...broken, operator: 'NotEquals' }] }, 'error'],
    [{ all: [is('images.containers.main.name', 'nginx'), is('request.namespace', 'team')] }, 'pass'],
  ])('%j give %s', async (conditions, status) => {
    expect(await fateOf({ conditions })).toBe(status);
  });

  const context = [
    {
      name: 'owner',
      apiCall: { urlPath: '/api/v1/namespaces/shop/configmaps/{{ target.metadata.name }}', jmesPath: 'data.owner' },
    },
  ];
  const lookups = () =>
    cluster([], { slow: true, paths: { '/api/v1/namespaces/shop/configmaps/web': { data: { owner: 'nobody' } } } });
  const conditions = { all: [is('owner', 'nobody')] };

  test('read context entries, which read the target', async () => {
    expect(await fateOf({ context, conditions }, POD, lookups())).toBe('pass');
  });

  test('of a namespaced policy cannot read another namespace', async () => {
    expect(await fateOf({ namespace: 'team', context, conditions }, POD, lookups())).toBe('error');
  });
});

const SHOP = object('Namespace', 'shop', { metadata: { labels: { keep: 'no' } } });
const kept = { namespaceSelector: { matchLabels: { keep: 'yes' } } };

test.each([
  ['a namespaced policy stays in its namespace', { namespace: 'shop' }, POD, 'unmatched'],
  ['exclude wins', { exclude: anyOf({ names: ['w*'] }) }, POD, 'unmatched'],
  ['an exclude that does not hold changes nothing', { exclude: anyOf({ names: ['x*'] }, kept) }, POD, 'pass'],
  ['an empty exclude excludes everything', { exclude: {} }, POD, 'unmatched'],
  ['operations do not narrow a match', { match: anyOf({ kinds: ['Pod'], operations: ['DELETE'] }) }, POD, 'pass'],
  [
    'operations do not narrow an exclude',
    { exclude: anyOf({ names: ['web'], operations: ['DELETE'] }) },
    POD,
    'unmatched',
  ],
  ['a Namespace can be matched', { match: anyOf({ kinds: ['Namespace'] }) }, SHOP, 'pass'],
  [
    'namespaceSelector excludes every Namespace',
    { match: anyOf({ kinds: ['Namespace'] }), exclude: anyOf(kept) },
    SHOP,
    'unmatched',
  ],
  ['namespaceSelector matches no Namespace', { match: anyOf({ kinds: ['Namespace'], ...kept }) }, SHOP, 'unmatched'],
])('%s', async (_, spec, target, fate) => {
  expect(await fateOf(spec, target)).toBe(fate);
});

test.each([
  [{ schedule: 'soon' }, 'spec.schedule', 'schedule spec in the cleanupPolicy is not in proper cron format'],
  [{ match: { any: [{ roles: ['a:b'] }] } }, 'spec.match.any[0].roles', 'Usage of user info is forbidden'],
  [{ exclude: { all: [{ clusterRoles: ['a'] }] } }, 'spec.exclude.all[0].clusterRoles', 'user info is forbidden'],
  [
    { context: [{ name: 'a', configMap: { name: 'b', namespace: 'c' } }] },
    'spec.context[0]',
    'ConfigMap is not allowed in CleanUp Policy',
  ],
  [{ context: [{ name: 'a', imageRegistry: { reference: 'b' } }] }, 'spec.context[0]', 'ImageRegistry is not allowed'],
  [{ exclude: anyOf({ kinds: ['Pod'] }) }, 'spec', 'CleanupPolicy is matching an empty set'],
  [{ match: { ...anyOf({ kinds: ['Pod'] }), all: [{}] } }, 'spec.match', "Can't specify any and all together"],
  [
    { namespace: 'a', match: anyOf({ kinds: ['Pod'], namespaces: ['b'] }) },
    'spec.match.any[0].namespaces',
    'not allowed',
  ],
  [{ conditions: { all: [is('target.(', 1)] } }, 'spec.conditions.all[0].key', ''],
  [{ condition: {} }, 'spec.condition', 'did you mean "conditions"'],
  [{ name: 'n'.repeat(64) }, 'metadata.name', 'Too long'],
  [{ version: 'v1' }, 'apiVersion', 'use kyverno.io/v2'],
])('%j is refused', (spec, path, message) => {
  expect(compile(spec).problems).toEqual([{ path, message: expect.stringContaining(message) }]);
});

test.each([
  [anyOf({ kinds: ['Pod'], names: ['a', 'b'] }, { name: 'c' }, { kinds: ['Secret'], names: ['d'] }), ['a', 'b', 'c']],
  [anyOf({ kinds: ['Pod'], names: ['a'] }, { kinds: ['Pod'], names: ['b*'] }), undefined],
  [anyOf({ kinds: ['Pod'], names: ['a'] }, { namespaces: ['b'] }), undefined],
  [{ all: anyOf({ kinds: ['Pod'] }, { names: ['a'] }).any }, ['a']],
])('%j can match only the Pods named %j', (match, names) => {
  expect(compile({ match }).policy.rules[0].action.namesOf(inputOf(POD).resource)).toEqual(names);
});
