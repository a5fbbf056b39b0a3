import { describe, expect, test } from 'vitest';
import { cluster, object } from '../../../test/fixtures.ts';
import { evaluate } from './evaluate.test-support.ts';

describe('resource', () => {
  const objects = [
    object('ConfigMap', 'team/a', { metadata: { labels: { tier: 'web' } }, data: { x: 'team' } }),
    object('ConfigMap', 'team/b'),
    object('ConfigMap', 'other/a', { data: { x: 'other' } }),
    object('Node', 'n1'),
  ];
  const paths = { 'web/scale': { spec: { replicas: 2 } } };
  const on = (source, home?) => evaluate(source, { lookups: cluster(objects, { slow: true, paths }), home });
  const names = (list) => `${list}.items.map(i, i.metadata.name)`;

  test.each([
    ["resource.Get('v1', 'configmaps', 'other', 'a').data.x", 'other'],
    ["resource.get('v1', 'nodes', '', 'n1').kind", 'Node'],
    ["resource.get(resource.toGVR('v1', 'ConfigMap'), 'team', 'a').data.x", 'team'],
    ["resource.Get('apps/v1', 'deployments/scale', 'team', 'web').spec.replicas", 2],
    ["resource.Get('v1', 'configmaps', 'team', 'absent')", null],
    ["resource.Get('v1', '*', 'team', 'a')", null],
    [names("resource.List('v1', 'configmaps', '')"), ['a', 'b', 'a']],
    [names("resource.list('v1', 'configmaps', 'team', {'tier': 'web'})"), ['a']],
    [names("resource.List(resource.ToGVR('v1', 'ConfigMap'), 'team')"), ['a', 'b']],
    ["resource.List('v1', 'gadgets', '').items == [] || true", true],
  ])('%s', async (source, expected) => expect(await on(source)).toEqual(expected));

  test.each([
    ["resource.List('v1', 'gadgets', '')", /^failed to list resource: the server could not find/],
    ["resource.ToGVR('v1', 'Gadget')", /^failed to map kind to resource: no matches for kind "Gadget"/],
    ["resource.Get('v1', 'configmaps', 'team', '../secrets/a')", /cannot be \. or \.\./],
  ])('%s fails', (source, message) => expect(on(source)).rejects.toThrow(message));

  test.each([
    [
      "resource.Post('apps/v1', 'deployments', 'team', {'a': 1})",
      undefined,
      '/apis/apps/v1/namespaces/team/deployments',
    ],
    ["resource.post('v1', 'nodes', {'a': 1})", undefined, '/api/v1/nodes'],
    [
      "resource.Post('v1', 'pods/eviction', {'metadata': {'name': 'a?b'}})",
      'team',
      '/api/v1/namespaces/team/pods/a%3Fb/eviction',
    ],
  ])('%s', (source, home, path) => {
    const lookups = cluster();
    evaluate(source, { lookups, home });
    expect(lookups.asked).toEqual([`POST ${path}`]);
  });

  test('a namespaced policy reads its own namespace, and can name no other', async () => {
    expect(await on("resource.Get('v1', 'configmaps', 'a').data.x", 'other')).toBe('other');
    expect(await on(names("resource.List('v1', 'configmaps')"), 'team')).toEqual(['a', 'b']);
    expect(() => on("resource.Get('v1', 'configmaps', 'other', 'a')", 'team')).toThrow(/no matching overload/);
    await expect(on("resource.List('v1', 'nodes')", 'team')).rejects.toThrow(/cluster-wide kind Node/);
  });

  test('a lookup that fails is not absorbed', async () => {
    const lookups = { ...cluster(), get: () => Promise.reject(new Error('unreachable')) };
    const source = "resource.Get('v1', 'pods', 'team', 'a').kind == 'Pod' || object.kind == 'Pod'";
    await expect(evaluate(source, { lookups })).rejects.toThrow('unreachable');
  });
});

describe('http', () => {
  function call(source, answer = { status: 200, body: '{}' }, home?) {
    const calls = [];
    const lookups = { ...cluster(), http: (made) => (calls.push(made), answer) };
    return { value: evaluate(source, { lookups, home }), calls };
  }

  test.each([
    ["http.Get('u')", { method: 'GET', url: 'u' }],
    ["http.get('u', {'a': 'b'})", { method: 'GET', url: 'u', headers: { a: 'b' } }],
    ["http.Post('u', {'n': 1})", { method: 'POST', url: 'u', body: { n: 1 } }],
    [
      "http.client('ca').post('u', [1], {'a': 'b'})",
      { method: 'POST', url: 'u', body: [1], headers: { a: 'b' }, caBundle: 'ca' },
    ],
    ["http.Client('ca').Get('u')", { method: 'GET', url: 'u', caBundle: 'ca' }],
  ])('%s', (source, expected) => expect(call(source).calls).toEqual([expected]));

  test.each([
    [200, '{"ok": true}', { ok: true, statusCode: 200 }],
    [200, '[1]', { body: [1], statusCode: 200 }],
    [502, '<html>', { body: null, statusCode: 502 }],
  ])('reads the answer %i %s', (status, body, expected) => {
    expect(call("http.Get('u')", { status, body }).value).toEqual(expected);
  });

  test('a refusal is an error', () => {
    expect(() => call("http.Get('u')", { problem: 'blocked' })).toThrow('request failed: blocked');
  });

  test('a namespaced policy says so in every call', () => {
    const { calls } = call("[http.Get('u'), http.Client('ca').Get('u')]", undefined, 'team');
    expect(calls.map(({ namespaced }) => namespaced)).toEqual([true, true]);
  });
});

test('globalContext reads entries and projections', () => {
  const lookups = cluster([], { paths: { teams: { all: 2 }, 'teams.names': ['red'] } });
  const source = "[globalContext.Get('teams'), globalContext.get('teams', 'names'), globalContext.Get('teams', '')]";
  expect(evaluate(source, { lookups })).toEqual([{ all: 2 }, ['red'], { all: 2 }]);
  expect(evaluate("globalContext.Get('absent', 'names')", { lookups })).toBeNull();
  expect(() => evaluate("globalContext.Get('teams', 'typo')", { lookups })).toThrow('projection "typo" not found');
  expect(() => evaluate("globalContext.Get('teams')", { lookups, home: 'team' })).toThrow(/namespaced policy cannot/);
});

test('image.GetMetadata names the fields as CEL policies read them', () => {
  const lookups = cluster([], {
    paths: { 'app:1': { registry: 'r', configData: { os: 'linux' }, manifestList: { n: 1 } } },
  });
  const expected = { registry: 'r', tag: '1', config: { os: 'linux' }, imageIndex: { n: 1 } };
  expect(evaluate("[image.GetMetadata('app:1'), image.getMetadata('app:1')]", { lookups })).toEqual([
    expected,
    expected,
  ]);
  expect(() => evaluate("image.GetMetadata('other')", { lookups })).toThrow(/^failed to get image data/);
});
