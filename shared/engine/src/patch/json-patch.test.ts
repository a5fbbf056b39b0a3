import { parseYaml } from '@reeve/yaml';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { patched, podWith } from '../../test/fixtures.ts';

const TEXT = '{{ request.object.metadata.annotations.text }}';
const apply = (patchesJson6902, before = {}, text = '') =>
  patched({ patchesJson6902 }, before, { trigger: podWith({ text }) });

test.each([
  ['{op: add, path: /b/c/-/d, value: 1}', '{a: [1, 2], b: {c: [{d: 1}]}}'],
  ['{op: add, path: /a/0, value: 0}', 'a: [0, 1, 2]'],
  ['{op: add, path: /a/-1, value: 3}', 'a: [1, 2, 3]'],
  ['{op: add, path: /x~1y~0, value: null}', '{a: [1, 2], x/y~: null}'],
  ['{op: remove, path: /a/-1}, {op: remove, path: /no/such}, {op: remove, path: /a/9}', 'a: [1]'],
  ['{op: test, path: /a/0, value: 1}, {op: replace, path: /a/0, value: 5}', 'a: [5, 2]'],
  ['{op: copy, from: /a/0, path: /b}, {op: move, from: /a, path: /c}', '{b: 1, c: [1, 2]}'],
])('applies %s', (operations, expected) => {
  expect(apply(`[${operations}]`, { a: [1, 2] })).toEqual(parseYaml(expected));
});

test.each([
  ['{op: add, path: /a/3, value: 0}', 'invalid index'],
  ['{op: add, path: /a/0/b, value: 0}', 'neither an object nor a list'],
  ['{op: replace, path: /constructor, value: 0}', 'missing path'],
  ['{op: test, path: /a/0, value: 2}', 'test failed'],
  ['{op: move, from: /a, path: /a/0}', 'into itself'],
])('fails on %s', (operation, message) => {
  expect(apply(`[${operation}]`, { a: [1, 2] }).error).toContain(message);
});

test.each([
  [TEXT, '3', 3],
  [`"${TEXT}"`, '3', '3'],
  [`|-\n    ${TEXT}`, 'true', 'true'],
  ['"{{ request.object.spec.priority }}"', '', '3'],
  ['{{ request.object.metadata.labels }}', '', { app: 'web', tier: 'app' }],
  [TEXT, '{a: 1}', '{a: 1}'],
  [TEXT, '{"a":[1]}', { a: [1] }],
  [`"${TEXT}"`, '{"a":[1]}', '{"a":[1]}'],
])('types the value %s, given %j', (value, text, expected) => {
  expect(apply(`- op: add\n  path: /a\n  value: ${value}`, {}, text)).toEqual({ a: expected });
});

test('keeps any text as one value or one key', () => {
  const unit = fc.constantFrom('"', "'", '\n- op: remove\n  path: /keep', ': ', '#', '/', '{{ x }}', '\\', '__proto__');
  const source = `- {op: add, path: /a, value: "${TEXT}"}\n- op: add\n  path: /b/${TEXT}\n  value: ${TEXT}`;
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(JSON.stringify(apply(source, { keep: 1 }, text))).toBe(
        JSON.stringify({ keep: 1, a: text, b: { [text]: text } }),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('takes a whole pointer, or the whole patch, from a variable', () => {
  expect(apply(`- {op: add, path: "${TEXT}/c", value: 1}`, {}, '/a/b')).toEqual({ a: { b: { c: 1 } } });
  expect(apply(TEXT, {}, '- {op: add, path: /a, value: 1}')).toEqual({ a: 1 });
  expect(apply("{{ to_string([{op: 'add', path: '/a', value: request.name}]) }}\n")).toEqual({ a: 'web' });
});

test('runs nested loops, with their order and preconditions', () => {
  const inner = {
    list: 'element',
    order: 'Descending',
    preconditions: { all: [{ key: '{{ element }}', operator: 'LessThan', value: 3 }] },
    patchesJson6902: '- {op: remove, path: "/rows/{{ elementIndex0 }}/{{ elementIndex1 }}"}',
  };
  expect(
    patched(
      { foreach: [{ list: 'target.rows', foreach: [inner] }] },
      {
        rows: [
          [1, 2, 3],
          [4, 1],
        ],
      },
    ),
  ).toEqual({ rows: [[3], [4]] });
});
