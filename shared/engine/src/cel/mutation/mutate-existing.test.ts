import { expect, test } from 'vitest';
import { compiled, named, rulesFor } from '../../../test/cel-fixtures.ts';
import { cluster, inputOf, object, POD } from '../../../test/fixtures.ts';
import { jsonPatch, label, mutatingPolicy } from './mutating-policy.test-support.ts';

const OBJECTS = [
  object('Namespace', 'team', { metadata: { labels: { env: 'prod' } } }),
  object('Namespace', 'other'),
  object('ConfigMap', 'team/a', { metadata: { labels: { by: 'web' } } }),
  object('ConfigMap', 'team/b', { data: { kept: 'yes' } }),
  object('ConfigMap', 'other/c'),
  POD,
];
const CONFIG_MAPS = rulesFor(['configmaps'], { operations: undefined });

function rulesOf(spec, namespace?) {
  const defaults = {
    evaluation: { mutateExisting: { enabled: true } },
    targetMatchConstraints: CONFIG_MAPS,
    mutations: [label('by', 'request.object.metadata.name')],
  };
  return compiled(mutatingPolicy({ ...defaults, ...spec }, namespace)).rules;
}

async function run(spec, { namespace = undefined, screen = undefined } = {}) {
  const { action } = rulesOf(spec, namespace).at(-1);
  const outcome = await action.evaluate(
    inputOf(POD, { operation: 'CREATE' }),
    cluster(OBJECTS, { slow: true }),
    [],
    screen,
  );
  return outcome.value ?? outcome;
}

const changed = async (spec, options?) => (await run(spec, options)).targets.map(({ ref }) => ref.name);

test('patches the targets that differ, reading the trigger as the request', async () => {
  const { targets, verdicts } = await run({});
  expect(targets.map(({ ref, after }) => [ref.name, after.metadata.labels.by])).toEqual([
    ['b', 'web'],
    ['c', 'web'],
  ]);
  expect(verdicts.map(({ status }) => status)).toEqual(['pass', 'pass', 'pass']);
});

test('patches the trigger at admission only when it names no targets', () => {
  const types = (spec) =>
    rulesOf({ autogen: { podControllers: { controllers: [] } }, ...spec }).map(({ action }) => action.type);
  expect(types({})).toEqual(['mutateExisting']);
  expect(types({ targetMatchConstraints: undefined })).toEqual(['mutate', 'mutateExisting']);
});

test.each([
  [{ targetMatchConstraints: { ...CONFIG_MAPS, namespaceSelector: { matchLabels: { env: 'prod' } } } }, ['b']],
  [{ targetMatchConstraints: rulesFor(['configmaps'], { resourceNames: ['c'] }) }, ['c']],
  [{ targetMatchConditions: named("namespaceObject.metadata.name == 'other'") }, ['c']],
  [{ targetMatchConditions: named('has(object.data)'), matchConditions: named("object.kind == 'Pod'") }, ['b']],
  [{ targetMatchConstraints: undefined }, ['web']],
  [{ targetMatchConstraints: { expression: "resource.List('v1', 'configmaps', object.metadata.namespace)" } }, ['b']],
  [{ targetMatchConstraints: { expression: "resource.Get('v1', 'configmaps', 'other', 'c')" } }, ['c']],
  [{ targetMatchConstraints: { expression: "resource.Get('v1', 'configmaps', 'other', 'absent')" } }, []],
])('%j selects %j', async (spec, names) => expect(await changed(spec)).toEqual(names));

test("does nothing when the trigger's conditions do not hold", async () => {
  expect(await run({ matchConditions: named('false') })).toMatchObject({ status: 'skip' });
});

const naming = (namespace, name) => ({
  targetMatchConstraints: {
    expression: `{'apiVersion': dyn('v1'), 'kind': dyn('ConfigMap'), 'metadata': dyn({'namespace': '${namespace}', 'name': '${name}'})}`,
  },
});

test('a target that an expression only names is read first', async () => {
  expect((await run(naming('team', 'b'))).targets[0].after.data).toEqual({ kept: 'yes' });
});

test('a namespaced policy has no targets elsewhere', async () => {
  expect(await changed({}, { namespace: 'team' })).toEqual(['b']);
  expect((await run(naming('other', 'c'), { namespace: 'team' })).message).toMatch(/different from policy namespace/);
});

test('writes through the subresource that its rule names', async () => {
  const { targets } = await run({ targetMatchConstraints: rulesFor(['pods/resize']) });
  expect(targets).toMatchObject([{ before: POD, subresource: 'resize' }]);
});

test('a target that fails holds up no other, and none can be renamed', async () => {
  const { targets, errors } = await run({ mutations: [label('kept', 'object.data.kept')] });
  expect([targets.length, errors.length]).toEqual([1, 2]);
  const renaming = await run({ mutations: [jsonPatch("[JSONPatch{op: 'add', path: '/metadata/name', value: 'x'}]")] });
  expect(renaming).toMatchObject({
    targets: [],
    errors: Array(3).fill(expect.stringMatching(/cannot change its target's/)),
  });
});

test('an exception can spare one target', async () => {
  const screen = ({ name }) => (name === 'b' ? { result: { status: 'skip', message: 'excepted' } } : { waivers: [] });
  expect(await changed({}, { screen })).toEqual(['c']);
});

test('each target gets random text of its own', async () => {
  const { targets } = await run({ mutations: [label('token', 'random()')] });
  expect(new Set(targets.map(({ after }) => after.metadata.labels.token)).size).toBe(3);
});

test('a tick takes each target by itself, as an UPDATE', () => {
  const [{ action }] = rulesOf({ mutations: [label('by', 'request.operation + request.name')] });
  const lookups = cluster(OBJECTS);
  const input = inputOf(OBJECTS[3]);
  expect([
    action.existing,
    action.scan.matcher.matches(input, lookups),
    action.scan.matcher.matches(inputOf(POD), lookups),
  ]).toEqual([false, true, false]);
  expect(action.scan.action.evaluate(input, lookups).value.targets[0].after.metadata.labels.by).toBe('UPDATEb');
  expect(lookups.asked).toEqual([]);
});

test('a tick skips what only a trigger can answer, unless no trigger ever comes', () => {
  const mutations = [label('by', 'request.oldObject.metadata.name')];
  const errors = (spec) =>
    rulesOf({ mutations, ...spec })[0].action.scan.action.evaluate(inputOf(OBJECTS[3]), cluster()).value.errors;
  expect(errors({})).toEqual([]);
  expect(errors({ evaluation: { mutateExisting: { enabled: true }, admission: { enabled: false } } })).toHaveLength(1);
});

test('with a target expression, existing triggers run when the policy changes', () => {
  const [{ action }] = rulesOf(naming('team', 'b'));
  expect([action.existing, action.onChangeOnly, action.scan]).toEqual([true, true, undefined]);
});

test('a policy that names no targets patches only the objects that meet its matchConditions', async () => {
  const spec = {
    matchConstraints: rulesFor(['pods', 'configmaps']),
    targetMatchConstraints: undefined,
    // It is false of a, and cannot be evaluated for c.
    matchConditions: named("object.kind == 'Pod' || object.metadata.name != 'a' && object.data.kept == 'yes'"),
  };
  const { verdicts, errors } = await run(spec);
  expect([verdicts.map(({ target }) => target.metadata.name), errors]).toEqual([['web', 'b'], []]);

  const { scan } = rulesOf(spec).at(-1).action;
  const ticked = OBJECTS.slice(2, 5).map((target) => [
    scan.conditions(inputOf(target), cluster()).status,
    scan.action.evaluate(inputOf(target), cluster()).value.targets.length,
  ]);
  expect(ticked).toEqual([
    ['skip', 0],
    ['pass', 1],
    ['error', 0],
  ]);
});
