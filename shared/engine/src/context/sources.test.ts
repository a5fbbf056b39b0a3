import { expect, test } from 'vitest';
import { cluster, inputOf, object, OUTPUT, POD, podWith, render, ruleOf } from '../../test/fixtures.ts';
import { nestVariables, withPresets } from '../index.ts';

const paths = {
  'http://teams.test/v1/web': { owner: 'blue' },
  'zones.names': ['east', 'west'],
  nginx: { configData: { config: { User: '101' } } },
};
const service = (url, rest = {}) => ({ apiCall: { service: { url }, ...rest } });
const loaded = (entry, options = {}) =>
  render('{{ it }}', { context: [{ name: 'it', ...entry }], lookups: cluster([], { paths, slow: true }), ...options });
const error = (text) => ({ error: expect.stringContaining(text) });

test.each([
  [service('http://teams.test/v1/{{ request.name }}', { jmesPath: 'owner' }), 'blue'],
  [service('http://teams.test/', { method: 'POST', data: [{ key: 'a', value: '{{ request.name }}' }] }), { a: 'web' }],
  [service('http://teams.test/none'), error('HTTP 404')],
  [service('http://teams.test/none', { jmesPath: 'owner', default: 'nobody' }), 'nobody'],
  [{ globalReference: { name: 'zones.names', jmesPath: 'length(@)' } }, 2],
  [{ globalReference: { name: 'other' } }, error('key=other')],
  [
    {
      imageRegistry: { reference: '{{ request.object.spec.containers[0].image }}', jmesPath: 'configData.config.User' },
    },
    '101',
  ],
  [{ imageRegistry: { reference: 'unknown' } }, error('failed to fetch image descriptor')],
])('loads %j', async (entry, value) => {
  expect(await loaded(entry)).toEqual(value);
});

test.each([service('http://teams.test/v1/web'), { globalReference: { name: 'zones.names' } }])(
  'a namespaced policy cannot load %j',
  async (entry) => {
    const lookups = cluster([], { paths });
    expect(await loaded(entry, { namespace: 'team', lookups })).toEqual(error('a namespaced policy cannot'));
    expect(lookups.asked).toEqual([]);
  },
);

test.each([
  ['http://teams.test/?q={{ it }}&r=1', 'a&b=c', 'GET http://teams.test/?q=a%26b%3Dc&r=1'],
  ['http://teams.test/v1/{{ it }}', 'a/b?c#d', 'GET http://teams.test/v1/a/b%3Fc%23d'],
  ['http://teams.test/v1/{{ it }}', '../admin', undefined],
  ['http://{{ it }}.teams.test/', 'other.test/', undefined],
])('a value stays in its place in %s: %s', (url, text, call) => {
  const lookups = cluster();
  const context = [
    { name: 'it', variable: { jmesPath: 'request.object.metadata.annotations.text' } },
    { name: 'answer', ...service(url) },
  ];
  render('{{ answer }}', { context, lookups, trigger: podWith({ text }) });
  expect(lookups.asked[0]).toBe(call);
});

test('a forbidden call falls to its default at admission only', () => {
  const context = [{ name: 'it', apiCall: { urlPath: '/api/v1/nodes', default: 'none' } }];
  const calls = [];
  const lookups = { ...cluster(), call: ({ optional }) => void calls.push(optional) };
  ruleOf({ context, mutate: { patchStrategicMerge: { a: '{{ it }}' } } }).action.evaluate(inputOf(POD), lookups);
  render('{{ it }}', { context, lookups });
  expect(calls).toEqual([true, undefined]);
});

const settings = { defaultRegistry: 'mirror.test', enableDefaultRegistryMutation: true, maxContextSize: 20 };

test('the entries that are used count together against maxContextSize', () => {
  const context = ['a', 'b'].map((name) => ({ name, variable: { value: '0123456789' } }));
  const lookups = cluster([], { settings });
  expect(render('{{ a }}{{ a }}', { context, lookups })).toHaveLength(20);
  expect(render('{{ a }}{{ b }}', { context, lookups })).toEqual(error('24 bytes exceeds limit of 20 bytes'));
});

test.each([
  [true, 'mirror.test/nginx:latest'],
  [false, 'nginx:latest'],
])('images follow the default registry when it is added: %s', (enableDefaultRegistryMutation, reference) => {
  const lookups = cluster([], { settings: { ...settings, enableDefaultRegistryMutation } });
  const uses = ['{{ images.containers.main.reference }}', "{{ image_normalize('nginx') }}"];
  expect(render(uses, { lookups })).toEqual([reference, reference]);
});

test('presets stand in for skipped entries and lie over the request, but under what is loaded', () => {
  const context = [
    { name: 'skipped', apiCall: { urlPath: '/api/v1/nodes' } },
    { name: 'map', configMap: { namespace: 'team', name: 'map' } },
    { name: 'own', variable: { value: 'own' } },
  ];
  const value = '{{ [skipped, map.data, own, request.namespace, request.object.metadata.labels] }}';
  const variables = nestVariables({
    skipped: 'for all rules',
    'map.data."a.b"': 'preset',
    'map.data.c': 'preset',
    own: 'preset',
    'request.namespace': 'other',
    'request.object.metadata.labels.app': 'preset',
  });
  const input = withPresets(inputOf(POD), { variables, byRule: { rule: { skipped: 'mine' } }, skips: ['apiCall'] });
  const lookups = cluster([object('ConfigMap', 'team/map', { data: { c: 'loaded' } })]);
  const outcome = ruleOf({ context, generate: { ...OUTPUT, data: { value } } }).action.evaluate(input, lookups);
  const labels = { app: 'preset', tier: 'app' };
  expect(outcome.value.desired[0].object.value).toEqual([
    'mine',
    { 'a.b': 'preset', c: 'loaded' },
    'own',
    'other',
    labels,
  ]);
  expect(lookups.asked).toEqual(['get ConfigMap map']);
});

test('on a deletion only braces and background rules see the object as request.object', () => {
  const context = [{ name: 'bare', variable: { jmesPath: 'request.object.kind', default: 'nothing' } }];
  const text = '{{ bare }} {{ request.object.kind }}';
  const request = { operation: 'DELETE' };
  const { action } = ruleOf({ context, validate: { message: text, deny: {} } });
  expect(action.evaluate(inputOf(POD, request), cluster()).message).toBe('nothing Pod');
  expect(render(text, { context, request })).toBe('Pod Pod');
});
