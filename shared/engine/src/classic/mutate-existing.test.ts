import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, POD, ruleOf } from '../../test/fixtures.ts';

const objects = [
  object('ConfigMap', 'team/a', { metadata: { labels: { pick: 'web' } }, data: { n: '1' } }),
  object('ConfigMap', 'team/b', { data: { n: '2', seen: 'web' } }),
  object('ConfigMap', 'test/a'),
  object('Node', 'node'),
  object('Deployment', 'team/app'),
];
const scale = { ...object('Scale', 'team/app', { spec: { replicas: 1 } }), apiVersion: 'autoscaling/v1' };
const maps = { apiVersion: 'v1', kind: 'ConfigMap' };
const mark = { patchStrategicMerge: { data: { seen: '{{ request.name }}' } } };

describe.each([false, true])('with slow lookups: %s', (slow) => {
  async function run(targets, patch = mark, spec?) {
    const lookups = cluster(objects, { slow, paths: { 'app/scale': scale } });
    const { value } = await ruleOf({ mutate: { targets, ...patch } }, spec).action.evaluate(inputOf(POD), lookups);
    return {
      ...value,
      asked: lookups.asked,
      names: value.targets.map(({ ref }) => `${ref.namespace ?? ''}/${ref.name}`),
    };
  }

  test.each([
    [{ ...maps, namespace: '{{ request.namespace }}', name: 'a' }, ['team/a'], 'get ConfigMap a'],
    [{ ...maps, namespace: 'team' }, ['team/a'], 'list ConfigMap team'],
    [{ ...maps, name: 'a' }, ['team/a', 'test/a'], 'list ConfigMap *'],
    [{ ...maps, namespace: '*st', name: '?' }, ['test/a'], 'list ConfigMap *'],
    [{ ...maps, selector: { matchLabels: { pick: '{{ request.name }}' } } }, ['team/a'], 'list ConfigMap *'],
    [{ apiVersion: 'v1', kind: 'Node', name: 'node' }, ['/node'], 'get Node node'],
  ])('changes what %j selects', async (target, names, question) => {
    expect(await run([target])).toMatchObject({ names, asked: [question], errors: [] });
  });

  test('patches a target once for each entry, and returns it once', async () => {
    const entry = (value) => ({
      ...maps,
      namespace: 'team',
      name: 'a',
      context: [{ name: 'tail', variable: { value } }],
    });
    const { targets } = await run([entry('x'), entry('y')], {
      patchStrategicMerge: { data: { n: '{{ @ }}{{ tail }}' } },
    });
    expect(targets.map(({ before, after }) => [before, after.data])).toEqual([[objects[0], { n: '1xy' }]]);
  });

  test('keeps the failures of targets apart', async () => {
    const preconditions = [{ key: '{{ target.data.n }}', operator: 'Equals', value: '1' }];
    expect(
      await run([
        { ...maps, namespace: 'team', name: 'absent' },
        { ...maps, preconditions },
      ]),
    ).toMatchObject({
      names: ['team/a'],
      errors: [
        'target ConfigMap team/absent not found',
        expect.stringMatching(/^ConfigMap test\/a: .*Unknown key "data"/),
      ],
    });
  });

  test('patches a subresource', async () => {
    const target = { apiVersion: 'apps/v1', kind: 'Deployment/scale' };
    expect((await run([target], { patchStrategicMerge: { spec: { replicas: 0 } } })).targets).toEqual([
      {
        before: scale,
        after: { ...scale, spec: { replicas: 0 } },
        ref: { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'team', name: 'app' },
        subresource: 'scale',
      },
    ]);
  });

  test('keeps a namespaced policy at home', async () => {
    const result = await run([maps, { apiVersion: 'v1', kind: 'Node' }], mark, { namespace: 'team' });
    expect(result).toMatchObject({
      names: ['team/a'],
      asked: ['list ConfigMap team'],
      errors: [expect.stringContaining('policy')],
    });
  });
});

test('replays a waiting lookup for its own target only', async () => {
  const many = Array.from({ length: 50 }, (_, i) => object('ConfigMap', `team/m${i}`));
  const context = [{ name: 'own', apiCall: { urlPath: '/of/{{ target.metadata.name }}', default: 'x' } }];
  const patchStrategicMerge = { data: { at: '{{ time_now_utc() }}', own: '{{ own }}' } };
  const { action } = ruleOf({ mutate: { targets: [{ ...maps, context }], patchStrategicMerge } });
  const lookups = cluster(many, { slow: true });
  expect((await action.evaluate(inputOf(POD), lookups)).value.targets).toHaveLength(50);
  expect(lookups.asked.filter((question) => question === 'now')).toHaveLength(100);
});
