import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, OUTPUT, POD, podWith, ruleOf } from '../../test/fixtures.ts';

const ownerReferences = [{ uid: 'owner' }];
const source = object('ConfigMap', 'shared/ca', {
  metadata: {
    uid: 'u',
    resourceVersion: '7',
    finalizers: ['keep'],
    managedFields: [],
    ownerReferences,
    labels: { copy: 'yes', 'generate.kyverno.io/policy-name': 'other' },
    annotations: { 'reeve.io/trigger': 't', 'kubectl.kubernetes.io/last-applied-configuration': '{}' },
  },
  data: { pem: '{{ not a template }}' },
  status: {},
});
const going = object('ConfigMap', 'shared/going', { metadata: { labels: { copy: 'yes' }, deletionTimestamp: 'now' } });
const objects = [
  source,
  going,
  object('Secret', 'shared/key', { metadata: { labels: { copy: 'yes' } } }),
  object('Secret', 'shared/no'),
];
const clone = { namespace: 'shared', name: 'ca' };

describe.each([false, true])('with slow lookups: %s', (slow) => {
  const run = (generate, trigger = POD) =>
    ruleOf({ generate }).action.evaluate(inputOf(trigger), cluster(objects, { slow }));
  const names = ({ value }) =>
    value.desired.map(({ object: o }) => `${o.kind} ${o.metadata.namespace}/${o.metadata.name}`);

  test('puts the declared identity over the data', async () => {
    const data = { metadata: { name: 'x', namespace: 'y', labels: { for: '{{ request.name }}' } }, data: { a: 'b' } };
    const wanted = object('ConfigMap', 'team/out', { metadata: { labels: { for: 'web' } }, data: { a: 'b' } });
    expect(await run({ ...OUTPUT, data })).toStrictEqual({
      status: 'pass',
      value: { desired: [{ object: wanted }], missingSources: [] },
    });
  });

  test('makes text of labels that variables give another type', async () => {
    const labels = { index: "{{ to_number('0') }}", on: "{{ contains('a', 'a') }}", none: "{{ to_number('x') }}" };
    const { value } = await run({ ...OUTPUT, data: { metadata: { labels } } });
    expect(value.desired[0].object.metadata.labels).toStrictEqual({ index: '0', on: 'true' });
  });

  test('copies the data without the bookkeeping', async () => {
    const wanted = object('ConfigMap', 'team/out', { metadata: { labels: { copy: 'yes' } }, data: source.data });
    expect((await run({ ...OUTPUT, clone })).value.desired).toStrictEqual([{ object: wanted, source }]);
    const nearby = await run({ ...OUTPUT, namespace: 'shared', clone });
    expect(nearby.value.desired[0].object.metadata.ownerReferences).toEqual(ownerReferences);
  });

  test.each(['absent', 'going'])('reports the source %s as missing', async (name) => {
    const { value } = await run({ ...OUTPUT, clone: { ...clone, name } });
    expect(value).toEqual({ desired: [], missingSources: [{ ...OUTPUT, namespace: 'shared', name }] });
  });

  test('copies nothing onto itself', async () => {
    expect(names(await run({ ...OUTPUT, ...clone, clone }))).toEqual([]);
    expect(names(await run({ namespace: 'shared', cloneList: { namespace: 'shared', kinds: ['v1/Secret'] } }))).toEqual(
      [],
    );
  });

  test('copies a list', async () => {
    const cloneList = {
      namespace: 'shared',
      kinds: ['v1/Secret', 'ConfigMap'],
      selector: { matchLabels: { copy: 'yes' } },
    };
    expect(names(await run({ namespace: 'team', cloneList }))).toEqual(['Secret team/key', 'ConfigMap team/ca']);
    expect(await run({ namespace: 'team', cloneList: { ...cloneList, kinds: ['Unknown'] } })).toMatchObject({
      status: 'error',
    });
  });

  test('loops, with a context and preconditions for each element', async () => {
    const each = {
      ...OUTPUT,
      list: "['a', `null`, 'b', 'c', 'a']",
      context: [{ name: 'upper', variable: { jmesPath: 'to_upper(element)' } }],
      preconditions: { all: [{ key: '{{ upper }}', operator: 'NotEquals', value: 'B' }] },
      namespace: '{{ element }}',
      clone,
    };
    expect(names(await run({ foreach: [each] }))).toEqual(['ConfigMap a/out', 'ConfigMap c/out']);
  });

  test.each([
    ['name', '', 'cannot be empty'],
    ['name', '../secrets/x', 'nor hold /'],
    ['namespace', '', 'empty namespace'],
    ['kind', 'a/b', 'do not name a kind'],
  ])('fails on the %s %j', async (field, text, message) => {
    const outcome = await run(
      { ...OUTPUT, [field]: '{{ request.object.metadata.annotations.text }}' },
      podWith({ text }),
    );
    expect(outcome).toEqual({ status: 'error', message: expect.stringContaining(message) });
  });
});

test('keeps a namespaced policy from a cluster-wide kind that a variable names', () => {
  const { action } = ruleOf({ generate: { ...OUTPUT, kind: "{{ to_string('Node') }}" } }, { namespace: 'team' });
  expect(action.outputKinds).toEqual([]);
  expect(action.evaluate(inputOf(POD), cluster()).message).toContain('cluster-wide kind Node');
});

test.each([
  [{}, true],
  [{ orphanDownstreamOnPolicyDelete: false }, true],
  [{ synchronize: true }, false],
  [{ synchronize: true, orphanDownstreamOnPolicyDelete: true }, true],
  [{ synchronize: true, clone }, true],
  [{ synchronize: true, clone, orphanDownstreamOnPolicyDelete: false }, false],
])('orphans the outputs of %j: %s', (fields, orphan) => {
  expect(ruleOf({ generate: { ...OUTPUT, ...fields } }).action.orphan).toBe(orphan);
});

test("prefers the rule's generateExisting to the policy's", () => {
  const existing = (generateExisting) =>
    ruleOf({ generate: { ...OUTPUT, generateExisting } }, { generateExisting: true }).action.existing;
  expect([existing(undefined), existing(false)]).toEqual([true, false]);
});
