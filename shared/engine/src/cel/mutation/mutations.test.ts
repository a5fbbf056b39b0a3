import { describe, expect, test } from 'vitest';
import { rulesFor } from '../../../test/cel-fixtures.ts';
import { cluster, object } from '../../../test/fixtures.ts';
import { apply, jsonPatch, mutate, mutatingPolicy } from './mutating-policy.test-support.ts';

const ANYTHING = rulesFor(['*'], { apiGroups: ['*'] });

/** The `spec` after one mutation, or the error. */
function specAfter(mutation, spec, { evaluation = {}, kind = 'Pod', apiVersion = 'v1', lookups = cluster() } = {}) {
  const subject = { ...object(kind, 'team/web', { spec }), apiVersion };
  const before = structuredClone(subject);
  const policy = mutatingPolicy({ matchConstraints: ANYTHING, mutations: [mutation], evaluation });
  const { object: patched, results } = mutate(policy, { object: subject, lookups });
  expect(subject).toEqual(before);
  return results[0].status === 'error' ? results[0].message : patched.spec;
}

describe('ApplyConfiguration', () => {
  const merged = (fields, spec, options?) => specAfter(apply(`Object{spec: Object.spec{${fields}}}`), spec, options);
  const containers = (names) => [...names].map((name) => ({ name }));

  test('merges items by their key, and keeps what it does not name', () => {
    const patch =
      "containers: [Object.spec.containers{name: 'a', env: [Object.spec.containers.env{name: 'N', value: '1'}]}]";
    expect(merged(patch, { hostPID: true, containers: [{ name: 'a', image: 'x', env: [{ name: 'M' }] }] })).toEqual({
      hostPID: true,
      containers: [{ name: 'a', image: 'x', env: [{ name: 'M' }, { name: 'N', value: '1' }] }],
    });
  });

  test.each([
    ['ab', 'n', 'abn'],
    ['ab', 'nab', 'nab'],
    ['abc', 'nb', 'anbc'],
    ['abc', 'bn', 'abcn'],
    ['abc', 'ca', 'bca'],
  ])('orders %s patched with %s as %s', (current, patch, expected) => {
    const result = merged(`containers: ${JSON.stringify(containers(patch))}`, { containers: containers(current) });
    expect(result.containers).toEqual(containers(expected));
  });

  test('takes a port without a protocol for TCP', () => {
    const ports = [
      { port: 53, protocol: 'UDP' },
      { port: 53, protocol: 'TCP' },
    ];
    const result = merged("ports: [Object.spec.ports{port: 53, name: 'dns'}]", { ports }, { kind: 'Service' });
    expect(result.ports).toEqual([ports[0], { ...ports[1], name: 'dns' }]);
  });

  test('adds to a set once', () => {
    expect(merged("podCIDRs: ['b', 'c']", { podCIDRs: ['a', 'b'] }, { kind: 'Node' })).toEqual({
      podCIDRs: ['a', 'b', 'c'],
    });
  });

  test('replaces atomic values only with useServerSideApply', () => {
    const patch = "tolerations: [{'key': 'new'}], nodeSelector: {'b': '2'}";
    const spec = { tolerations: [{ key: 'old' }], nodeSelector: { a: '1' } };
    expect(merged(patch, spec)).toMatch(
      /may not mutate atomic arrays, maps or structs: .spec.tolerations, .spec.nodeSelector$/,
    );
    expect(merged(patch, spec, { evaluation: { useServerSideApply: true } })).toEqual({
      tolerations: [{ key: 'new' }],
      nodeSelector: { b: '2' },
    });
  });

  test.each([
    ["containers: [{'image': 'x'}]", /omits a key field \(name\)/],
    ["containers: [{'name': 'a'}, {'name': 'a'}]", /duplicate entries/],
  ])('refuses %s', (patch, message) => expect(merged(patch, {})).toMatch(message));

  test("follows a custom resource's definition, and without one replaces its lists", () => {
    const parts = { type: 'array', 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
    const openAPIV3Schema = { properties: { spec: { properties: { parts, notes: { type: 'array' } } } } };
    const definition = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: { versions: [{ name: 'v1', schema: { openAPIV3Schema } }] },
    };
    const widget = { kind: 'Widget', apiVersion: 'example.com/v1' };
    const defined = { ...widget, lookups: cluster([definition]) };
    expect(merged("parts: [{'id': 2}]", { parts: [{ id: 1 }] }, defined)).toEqual({ parts: [{ id: 1 }, { id: 2 }] });
    expect(merged("notes: ['x']", {}, defined)).toMatch(/may not mutate atomic/);
    expect(merged("parts: [{'id': 2}]", { parts: [{ id: 1 }] }, widget)).toEqual({ parts: [{ id: 2 }] });
  });
});

describe('JSONPatch', () => {
  const SPEC = { a: 1, list: ['x'] };
  const patched = (...operations) =>
    specAfter(jsonPatch(`[${operations.map((fields) => `JSONPatch{${fields}}`)}]`), SPEC);

  test.each([
    ["op: 'add', path: '/spec/list/-', value: Object.spec.list{n: 1}", { a: 1, list: ['x', { n: 1 }] }],
    ["op: 'add', path: '/spec/' + jsonpatch.escapeKey('a/b~'), value: 2", { ...SPEC, 'a/b~': 2 }],
    ["op: 'replace', path: '/spec/b', value: 2", { ...SPEC, b: 2 }],
    ["op: 'remove', path: '/spec/list/0'", { a: 1, list: [] }],
    ["op: 'move', from: '/spec/a', path: '/spec/b'", { b: 1, list: ['x'] }],
    ["op: 'copy', from: '/spec/a', path: '/spec/list/0'", { a: 1, list: [1, 'x'] }],
  ])('%s', (operation, expected) => expect(patched(operation)).toEqual(expected));

  test('a failed test undoes the whole patch, and is no error', () => {
    const add = "op: 'add', path: '/spec/b', value: 2";
    expect(patched(add, "op: 'test', path: '/spec/a', value: 5")).toEqual(SPEC);
    expect(patched(add, "op: 'test', path: '/spec/a', value: 1")).toEqual({ ...SPEC, b: 2 });
  });

  test.each([
    "op: 'add', path: '/spec/absent/b', value: 2",
    "op: 'remove', path: '/spec/absent'",
    "op: 'replace', path: '/spec/list/3', value: 2",
    "op: 'test', path: '/spec/absent/b', value: 2",
  ])('%s is an error', (operation) => {
    expect(patched(operation)).toMatch(/^failed to evaluate policy: JSON Patch: \w+ operation does not apply/);
  });
});
