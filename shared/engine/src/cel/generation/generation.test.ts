import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object } from '../../../test/fixtures.ts';
import { compilePolicy } from '../../index.ts';
import { splitPlaceholders } from './placeholders.ts';

const TRIGGER = object('Pod', 'team/web', { metadata: { labels: { app: 'a: b\n(( 1 ))' } }, spec: { priority: 3 } });
const PODS = { apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] };

function compile(generate, { namespace, ...spec } = {}) {
  return compilePolicy({
    apiVersion: 'policies.kyverno.io/v1',
    kind: namespace ? 'NamespacedGeneratingPolicy' : 'GeneratingPolicy',
    metadata: { name: 'policy', namespace },
    spec: { matchConstraints: { resourceRules: [PODS] }, generate, ...spec },
  });
}

async function evaluate(generate, spec = {}, objects = []) {
  const { policy, problems } = compile(generate, spec);
  expect(problems).toBeUndefined();
  return policy.rules[0].action.evaluate(inputOf(TRIGGER), cluster(objects, { slow: true }));
}

const made = async (...args) => (await evaluate(...args)).value.desired.map((each) => each.object);
const literal = (kind, name = '"out"') =>
  `{"apiVersion": dyn("v1"), "kind": dyn("${kind}"), "metadata": dyn({"name": ${name}})}`;
const template = (value, interpolate = 'cel') => [{ template: { value, interpolate } }];
const CONFIG_MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: out, namespace: team }\n';

describe('generator.Apply', () => {
  test('asks for each object once, however often lookups make it wait', async () => {
    const expression = `["a", "b"].all(place, generator.apply(place, [${literal('ConfigMap')}, ${literal('Secret')}]))`;
    expect(await made([{ expression }])).toEqual(
      ['a', 'b'].flatMap((place) => [object('ConfigMap', `${place}/out`), object('Secret', `${place}/out`)]),
    );
  });

  test('gives a cluster-scoped kind no namespace', async () => {
    expect(await made([{ expression: `generator.Apply("team", [${literal('Node')}])` }])).toEqual([
      object('Node', 'out'),
    ]);
  });

  test("copies the items of a list without their bookkeeping, and names each one's source", async () => {
    const metadata = { uid: 'u', resourceVersion: '7', labels: { a: 'b' }, finalizers: ['x'], ownerReferences: [{}] };
    const source = object('Secret', 'vault/token', { metadata, data: { k: 'dg==' } });
    const expression = 'generator.Apply("team", [resource.List("v1", "secrets", "vault")])';
    expect((await evaluate([{ expression }], {}, [source])).value.desired).toEqual([
      { source, object: object('Secret', 'team/token', { metadata: { labels: { a: 'b' } }, data: { k: 'dg==' } }) },
    ]);
  });

  test('names each of several missing sources once', async () => {
    const sources = '["a", "b"].map(name, resource.Get("v1", "secrets", "vault", name))';
    const { value } = await evaluate([{ expression: `["x", "y"].all(place, generator.Apply(place, ${sources}))` }]);
    expect(value.missingSources.map(({ name }) => name).sort()).toEqual(['a', 'b']);
  });

  test('names a source that is missing, also from inside a variable', async () => {
    const variables = [{ name: 'source', expression: 'resource.Get("v1", "secrets", "vault", "token")' }];
    expect(
      await evaluate([{ expression: 'generator.Apply("team", [variables.source])' }], { variables }),
    ).toMatchObject({
      value: { desired: [], missingSources: [{ kind: 'Secret', namespace: 'vault', name: 'token' }] },
    });
  });

  test.each([
    [`generator.Apply("team", [${literal('Secret', '""')}])`, undefined, 'an object has no metadata.name'],
    [`generator.Apply("team", [${literal('Secret', '"../x"')}])`, undefined, 'nor hold /'],
    ['generator.Apply("team", [dyn(null)])', undefined, 'an entry is not an object'],
    [`generator.Apply([${literal('Node')}])`, 'team', 'cross-scope generation denied'],
  ])('%s is an error', async (expression, namespace, message) => {
    expect(await evaluate([{ expression }], { namespace })).toEqual({
      status: 'error',
      message: expect.stringContaining(message),
    });
  });

  test('in a namespaced policy takes no namespace, and uses its own', async () => {
    const own = [{ expression: `generator.Apply([${literal('Secret')}])` }];
    expect(await made(own, { namespace: 'team' })).toEqual([object('Secret', 'team/out')]);
    expect(
      compile([{ expression: `generator.Apply("other", [${literal('Secret')}])` }], { namespace: 'team' }).ok,
    ).toBe(false);
  });
});

describe('a template', () => {
  test('splices a whole value, joins scalars into text, and never reads a value as YAML or a placeholder', async () => {
    const data = 'data: (( object.metadata.labels ))\nnote: "(( object.metadata.name ))-(( object.spec.priority ))"';
    expect(await made(template(`${CONFIG_MAP}${data}\n---\n'(( ${literal('Node')} ))'`))).toEqual([
      object('ConfigMap', 'team/out', { data: TRIGGER.metadata.labels, note: 'web-3' }),
      object('Node', 'out'),
    ]);
  });

  test('is plain YAML without interpolation', async () => {
    expect(await made(template(`${CONFIG_MAP}note: (( nothing ))`, 'none'))).toMatchObject([{ note: '(( nothing ))' }]);
  });

  test.each([
    [`${CONFIG_MAP}note: x(( object.spec ))`, undefined, 'must evaluate to a scalar'],
    [CONFIG_MAP, 'other', 'cross-namespace generation denied'],
  ])('%j is an error', async (value, namespace, message) => {
    expect((await evaluate(template(value), { namespace })).message).toContain(message);
  });

  test.each([
    ['a: [', 'failed to parse YAML'],
    ['# nothing', 'at least one YAML document'],
    ['- a', 'must be a mapping'],
    ['(( object.kind )): a', 'not supported in mapping keys'],
    ['a: (( nothing ))', 'nothing'],
    ['a: (( ))', 'empty placeholder'],
    ['a: (( 1', 'unterminated placeholder'],
    ['a: (( 1 ) ))', 'unbalanced parenthesis'],
    ['a: (( "x ))', 'unterminated string literal'],
  ])('%j is refused', (value, message) => {
    expect(compile(template(value)).problems).toEqual([
      { path: 'spec.generate[0].template.value', message: expect.stringContaining(message) },
    ]);
  });

  test('has placeholders that end at their own parentheses', () => {
    expect(splitPlaceholders(String.raw`\(( a ((f(g("))\"")))) b`)).toEqual([
      '((',
      ' a ',
      { expression: String.raw`f(g("))\""))` },
      ' b',
    ]);
  });
});

test.each([
  [{}, { synchronize: false, existing: false, orphan: true }],
  [
    { synchronize: { enabled: true }, generateExisting: { enabled: true } },
    { synchronize: true, existing: true, orphan: false },
  ],
  [{ synchronize: { enabled: true }, orphanDownstreamOnPolicyDelete: { enabled: true } }, { orphan: true }],
])('the evaluation settings %j give %j', (evaluation, action) => {
  expect(compile(template(CONFIG_MAP), { evaluation }).policy).toMatchObject({
    failurePolicy: 'Ignore',
    rules: [{ action: { ...action, outputKinds: [{ kind: 'ConfigMap' }] } }],
  });
});
