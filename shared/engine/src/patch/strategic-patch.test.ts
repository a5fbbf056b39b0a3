import { parseYaml } from '@reeve/yaml';
import { expect, test } from 'vitest';
import { patched, POD } from '../../test/fixtures.ts';

const TWO = 'spec: {containers: [{name: a, image: "x:latest", cpu: 1}, {name: b, image: "z:1"}]}';

test.each([
  ['merges objects, and removes nulls', 'data: {a: 1, b: 2}', 'data: {b: null, c: 3}', 'data: {a: 1, c: 3}'],
  ['makes no parent to remove from', '{}', 'data: {b: null}', '{}'],
  ['keeps an empty object', '{}', 'spec: {emptyDir: {}}', 'spec: {emptyDir: {}}'],
  ['adds only what is absent', 'data: {a: 1}', 'data: {+(a): 2, +(b): 2}', 'data: {a: 1, b: 2}'],
  ['obeys a met condition', 'data: {size: 2Gi}', 'data: {(size): ">1Gi & <3Gi", big: 1}', 'data: {size: 2Gi, big: 1}'],
  ['drops everything for an unmet one', 'data: {a: 1}', '{data: {(a): 2}, other: 1}', 'data: {a: 1}'],
  ['patches under a condition that adds', 'data: {a: 1}', '(data): {+(b): 2}', 'data: {a: 1, b: 2}'],
  ['writes no condition', 'data: {a: x}', '{(data): {a: "?", X(b): null}, c: 1}', '{data: {a: x}, c: 1}'],
  ['reads the current value', 'data: {a.b: x}', 'data: {a.b: "{{ @ }}!"}', 'data: {a.b: x!}'],
  ['replaces a list without a key', 'spec: {args: [a]}', 'spec: {args: [b]}', 'spec: {args: [b]}'],
  [
    'merges finalizers',
    'metadata: {finalizers: [a, b]}',
    'metadata: {finalizers: [c, b]}',
    'metadata: {finalizers: [c, b, a]}',
  ],
  [
    'merges by key, with the named items first',
    TWO,
    'spec: {containers: [{name: c}, {name: b, cpu: 2}]}',
    'spec: {containers: [{name: c}, {name: b, image: "z:1", cpu: 2}, {name: a, image: "x:latest", cpu: 1}]}',
  ],
  [
    'tells ports apart by protocol',
    'spec: {containers: [{name: a, ports: [{containerPort: 53, protocol: TCP}]}]}',
    'spec: {containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}]}]}',
    'spec: {containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]}]}',
  ],
  [
    'patches the items that meet a condition',
    TWO,
    'spec: {containers: [{(image): "*:latest", pull: Always}]}',
    'spec: {containers: [{name: a, image: "x:latest", cpu: 1, pull: Always}, {name: b, image: "z:1"}]}',
  ],
  [
    'decides an add anchor for each item',
    TWO,
    'spec: {containers: [{(name): "*", +(cpu): 5}]}',
    'spec: {containers: [{name: b, image: "z:1", cpu: 5}, {name: a, image: "x:latest", cpu: 1}]}',
  ],
  [
    'edits a list without a key in place',
    'steps: [{name: a}, {name: b}]',
    'steps: [{(name): b, x: 1}]',
    'steps: [{name: a}, {name: b, x: 1}]',
  ],
  [
    'obeys a global anchor that one item meets',
    TWO,
    '{spec: {containers: [{<(image): "z*"}]}, c: 1}',
    `{${TWO}, c: 1}`,
  ],
  ['drops everything when none does', TWO, '{spec: {containers: [{<(image): "q*"}]}, c: 1}', TWO],
  [
    'deletes an item',
    TWO,
    'spec: {containers: [{name: a, $patch: delete}]}',
    'spec: {containers: [{name: b, image: "z:1"}]}',
  ],
  [
    'deletes by condition',
    TWO,
    'spec: {containers: [{(cpu): 1, $patch: delete}]}',
    'spec: {containers: [{name: b, image: "z:1"}]}',
  ],
  ['replaces a list', TWO, 'spec: {containers: [{$patch: replace}, {name: c}]}', 'spec: {containers: [{name: c}]}'],
  [
    'replaces and deletes objects',
    '{a: {x: 1}, b: {x: 1}}',
    '{a: {$patch: replace, z: 1}, b: {$patch: delete}}',
    'a: {z: 1}',
  ],
])('%s', (_, before, patch, expected) => {
  expect(patched({ patchStrategicMerge: parseYaml(patch) }, parseYaml(before))).toEqual(parseYaml(expected));
});

test("replaces a custom resource's lists", () => {
  const before = { apiVersion: 'example.com/v1', spec: { ports: [{ port: 1 }] } };
  const patchStrategicMerge = { spec: { ports: [{ port: 2 }] } };
  expect(patched({ patchStrategicMerge }, before, { kind: 'Service' })).toEqual(patchStrategicMerge);
});

test('takes anchors and directives in a value as data', () => {
  const data = { $patch: 'delete', '(a)': 'b' };
  const patchStrategicMerge = { data: '{{ request.object.data }}' };
  expect(patched({ patchStrategicMerge }, { data: { a: 1 } }, { trigger: { ...POD, data } })).toEqual({
    data: { a: 1, ...data },
  });
});

test.each([
  [{ data: ['a'] }, 'data has another type'],
  [{ metadata: { namespace: 'other' } }, 'cannot change'],
])('refuses to apply %j', (patchStrategicMerge, message) => {
  expect(patched({ patchStrategicMerge }, { data: {} }).error).toContain(message);
});

test('keeps the order of a list that a loop patches', () => {
  const patchStrategicMerge = { spec: { containers: [{ name: '{{ element.name }}', index: '{{ elementIndex }}' }] } };
  const { spec } = patched({ foreach: [{ list: 'target.spec.containers', patchStrategicMerge }] }, parseYaml(TWO));
  expect(spec.containers.map(({ name, index }) => `${name}${index}`)).toEqual(['a0', 'b1']);
});
