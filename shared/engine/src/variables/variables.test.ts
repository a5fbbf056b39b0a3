import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, OUTPUT, POD, podWith, render, ruleOf } from '../../test/fixtures.ts';

const TEXT = 'request.object.metadata.annotations.text';

test.each([
  ['{{ request.object.spec.priority }}', 3],
  ['p{{request.object.spec.priority}}{{request.name}}', 'p3web'],
  ['is {{ request.object.metadata.labels }}', 'is {"app":"web","tier":"app"}'],
  [{ '{{ request.name }}': ['{{ request.namespace }}'] }, { web: ['team'] }],
  ['\\{{ left }} {{- request.name }}', '{{ left }} web'],
  ['{{ request.object.metadata.labels.{{ request.object.metadata.labels.tier }} }}', 'web'],
  ['{{ request.object.metadata.labels."{{ request.object.metadata.labels.tier }}" }}', 'web'],
  ["{{ request.object.spec.containers[{{ length('a') }}].name }}", 'side'],
  ['{{ sum([`{{ request.object.spec.priority }}`, `1`]) }}', 4],
  ['{{ {a: request.name} }}', { a: 'web' }],
  ["{{ request.operation || 'BACKGROUND' }}", 'BACKGROUND'],
  ['{{ [serviceAccountName, request.oldObject, request.kind.kind] }}', ['', null, 'Pod']],
  ['{{ images.containers.main.reference }}', 'docker.io/nginx:latest'],
  ['{{ images.containers.side.[registry, path, name, digest] }}', ['reg.io:5000', 'a/b', 'b', 'sha256:ff']],
  [
    { a: 'x', b: '$(./../a) \\$(HOME)' },
    { a: 'x', b: 'x $(HOME)' },
  ],
  ['{{ request.object.nothing }}', { error: expect.stringContaining('Unknown key "nothing" in path') }],
])('renders %j', (value, expected) => {
  expect(render(value)).toEqual(expected);
});

test('takes the user and the going object from the request', () => {
  const request = { operation: 'DELETE', userInfo: { username: 'system:serviceaccount:ci:bot' } };
  const value =
    '{{ [serviceAccountNamespace, serviceAccountName, request.oldObject.metadata.name, request.object.kind] }}';
  expect(render(value, { request })).toEqual(['ci', 'bot', 'web', 'Pod']);
});

test('sees a Namespace as lying in itself', () => {
  expect(render('{{ request.namespace }}', { trigger: object('Namespace', 'fresh') })).toBe('fresh');
});

test("never reads an object's text as a template or an expression", () => {
  const pieces = fc.constantFrom(
    "'",
    '"',
    '`',
    '\\',
    '{{',
    '}}',
    '$(',
    ')',
    ' || ',
    'request.name',
    '\uFDD00\uFDD1',
    '\n',
  );
  const value = [`{{ ${TEXT} }}`, `<{{ ${TEXT} }}>`, `{{ '{{ ${TEXT} }}' }}`, `{{ \`"{{ ${TEXT} }}"\` }}`];
  const keys = [`{{ request.object.metadata.annotations."k{{ ${TEXT} }}" }}`];
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => {
      const trigger = podWith({ text, [`k${text}`]: 'found' });
      expect(render([...value, ...keys], { trigger })).toEqual([text, `<${text}>`, text, text, 'found']);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('takes an unquoted value as a name, not as syntax', () => {
  const trigger = podWith({ text: 'none || request.name' });
  expect(render(`{{ request.object.metadata.labels.{{ ${TEXT} }} || 'absent' }}`, { trigger })).toBe('absent');
});

test('keeps __proto__ as a key', () => {
  expect(JSON.stringify(render({ [`{{ ${TEXT} }}`]: { a: 1 } }, { trigger: podWith({ text: '__proto__' }) }))).toBe(
    '{"__proto__":{"a":1}}',
  );
});

test('shares the parts without variables between evaluations', () => {
  const { action } = ruleOf({ generate: { ...OUTPUT, data: { fixed: { a: [1] }, own: '{{ request.name }}' } } });
  const [first, second] = [1, 2].map(() => action.evaluate(inputOf(POD), cluster()).value.desired[0].object);
  expect(first.fixed).toBe(second.fixed);
});

describe('reads', () => {
  const context = [
    { name: 'used', variable: { jmesPath: 'request.object.spec.a' } },
    { name: 'unused', variable: { jmesPath: 'request.userInfo' } },
  ];
  test.each([
    ['{{ request.name }}{{ request.namespace }}{{ request.kind.kind }}', undefined, [], []],
    ['{{ used.b }} {{ request.object.spec.a.c }}', undefined, ['spec.a'], []],
    ['{{ serviceAccountName }} {{ request.userInfo.groups }}', undefined, [], ['userInfo']],
    ['{{ request.object.data."{{ request.uid }}".x }}', undefined, ['data'], ['uid']],
    ['{{ request.oldObject.data }}', undefined, [], ['oldObject.data']],
    ['{{ request.oldObject.data }}', ['DELETE'], ['data'], ['operation']],
    ['{{ request.oldObject.data }}', ['UPDATE', 'DELETE'], ['data'], ['operation', 'oldObject.data']],
    ['{{ {{ request.name }} }}', undefined, [''], ['']],
    ['{{ images }}', undefined, ['spec.initContainers', 'spec.containers', 'spec.ephemeralContainers'], []],
  ])('of %s on %j', (value, operations, ofObject, ofRequest) => {
    const match = { resources: { kinds: ['Pod'], operations } };
    const { reads } = ruleOf({ match, context, generate: { ...OUTPUT, data: { value } } });
    expect([reads.object, reads.request].map((paths) => paths.map((path) => path.join('.')))).toEqual([
      ofObject,
      ofRequest,
    ]);
  });
});
