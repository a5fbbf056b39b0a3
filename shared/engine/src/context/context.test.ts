import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, OUTPUT, POD, podWith, render, ruleOf } from '../../test/fixtures.ts';

const settings = object('ConfigMap', 'team/settings', { data: { size: 'large' } });
const fromSettings = { name: 'it', configMap: { name: 'settings', namespace: '{{ request.namespace }}' } };
const paths = { '/api/v1/namespaces/team/pods': { items: [1, 2] } };
const error = (text) => ({ error: expect.stringContaining(text) });

describe.each([false, true])('with slow lookups: %s', (slow) => {
  test.each([
    [{ variable: { value: { a: '{{ request.name }}' }, jmesPath: 'a' } }, 'web'],
    [{ variable: { jmesPath: 'request.object.nothing', default: 7 } }, 7],
    [{ variable: { jmesPath: 'request.oldObject' } }, error('evaluated to nil')],
    [fromSettings, { data: { size: 'large' }, metadata: settings.metadata }],
    [{ configMap: { name: 'absent', namespace: 'team' } }, error('team/absent not found')],
    [{ apiCall: { urlPath: '/api/v1/namespaces/{{ request.namespace }}/pods', jmesPath: 'length(items)' } }, 2],
    [{ apiCall: { urlPath: '/absent', jmesPath: 'items', default: 'none' } }, 'none'],
    [{ apiCall: { urlPath: '/absent' } }, error('not found')],
    [
      { apiCall: { urlPath: '/echo', method: 'POST', data: [{ key: 'who', value: '{{ request.name }}' }] } },
      { who: 'web' },
    ],
  ])('loads %j', async (entry, expected) => {
    const lookups = cluster([settings], { slow, paths });
    expect(await render("{{ it || 'hidden' }}", { context: [{ name: 'it', ...entry }], lookups })).toEqual(expected);
  });

  test('asks once, and only for what is used', async () => {
    const lookups = cluster([settings], { slow });
    const context = [{ name: 'other', apiCall: { urlPath: '/never' } }, fromSettings];
    expect(await render('{{ it.data.size }} {{ it.data.size }}', { context, lookups })).toBe('large large');
    expect(lookups.asked).toEqual(['get ConfigMap settings']);
  });

  test("lets a lookup's own error through every default", async () => {
    const failure = new Error('forbidden');
    const get = () => {
      if (slow) return Promise.reject(failure);
      throw failure;
    };
    const context = [fromSettings, { name: 'size', variable: { jmesPath: 'it.data.size', default: 'small' } }];
    const run = async () => render("{{ size || 'none' }}", { context, lookups: { ...cluster(), get } });
    await expect(run()).rejects.toBe(failure);
  });
});

test('lets an entry redefine an earlier one', () => {
  const context = [
    { name: 'it', variable: { value: 'a' } },
    { name: 'it', variable: { jmesPath: 'to_upper(it)' } },
  ];
  expect(render('{{ it }}', { context })).toBe('A');
});

test('loads for the preconditions only what they use', () => {
  const preconditions = [{ key: '{{ request.name }}', operator: 'Equals', value: 'web' }];
  const rule = ruleOf({ context: [fromSettings], preconditions, generate: { ...OUTPUT, data: { a: '{{ it }}' } } });
  const lookups = cluster();
  expect(rule.conditions(inputOf(POD), lookups)).toEqual({ status: 'pass', value: true });
  expect(lookups.asked).toEqual([]);
});

test('draws the same random text whether or not lookups wait, and other text from another seed', async () => {
  const random = "random('[a-z]{16}')";
  const context = [{ name: 'drawn', variable: { jmesPath: random } }, fromSettings];
  const value = ['{{ drawn }}', `{{ ${random} }}`, '{{ it.data.size }}', `{{ ${random} }}`];
  const run = (options) => render(value, { context, lookups: cluster([settings], options) });
  expect(await run({ slow: true })).toEqual(run({}));
  expect(new Set([...run({}), ...run({ seed: 'other' })]).size).toBe(7);
});

test('reads the clock when an expression asks', () => {
  const lookups = cluster();
  expect(render('{{ time_now_utc() }}', { lookups })).toBe('2030-01-02T00:00:00Z');
  expect(lookups.asked).toEqual(['now']);
});

describe('urlPath', () => {
  const TEXT = '{{ request.object.metadata.annotations.text }}';
  function call(urlPath, text, namespace?) {
    const lookups = cluster();
    const context = [{ name: 'it', apiCall: { urlPath, default: 'none' } }];
    const result = render('{{ it }}', { context, lookups, namespace, trigger: podWith({ text }) });
    return result === 'none' ? lookups.asked[0] : result;
  }

  test.each([
    [`/api/v1/nodes/${TEXT}`, 'a b?c', 'GET /api/v1/nodes/a%20b%3Fc'],
    [`/api/v1/nodes/${TEXT}`, '%2e%2e', 'GET /api/v1/nodes/%252e%252e'],
    [`/apis/${TEXT}/deployments`, 'apps/v1', 'GET /apis/apps/v1/deployments'],
    [`/api/v1/pods?labelSelector=${TEXT}`, 'a/b=c&watch=1', 'GET /api/v1/pods?labelSelector=a%2Fb%3Dc%26watch%3D1'],
    [`/api/v1/nodes/${TEXT}/status`, '..', error('. or ..')],
    [`/api/v1/namespaces/${TEXT}`, 'other/secrets/key', error('cannot hold /')],
    [TEXT, '/api/%2E%2e/x', error('. or ..')],
    [TEXT, '//example.com/x', error('cannot begin with //')],
  ])('%s with %j', (urlPath, text, expected) => {
    expect(call(urlPath, text)).toEqual(expected);
  });

  test.each([
    ['/apis/apps/v1/namespaces/team/deployments', 'GET /apis/apps/v1/namespaces/team/deployments'],
    ['/api/v1/namespaces/teams/secrets', error('different from the policy namespace')],
    ['/api/v1/namespaces/team/../other/secrets', error('. or ..')],
    ['/api/v1/namespaces/team/..%2Fother/secrets', error('. or ..')],
    ['/api/v1/namespaces/team/.\t./other/secrets', error('white space')],
    ['/api/v1/secrets?x=/namespaces/team/', error('does not contain a namespace')],
    ['/api/v1/nodes/a/proxy/namespaces/team/', error('does not contain a namespace')],
  ])('of a namespaced policy: %j', (path, expected) => {
    expect(call(TEXT, path, 'team')).toEqual(expected);
  });
});

test('keeps a namespaced policy from a ConfigMap elsewhere', () => {
  const lookups = cluster([object('ConfigMap', 'web/settings')]);
  const context = [{ name: 'it', configMap: { name: 'settings', namespace: '{{ request.name }}' } }];
  expect(render('{{ it }}', { context, lookups, namespace: 'team' })).toEqual(error('different from policy namespace'));
  expect(lookups.asked).toEqual([]);
});
