import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatYaml, parseYaml, parseYamlDocuments } from './index.ts';

test.each([
  ['yes', true],
  ['Off', false],
  ['n', false],
  ['"yes"', 'yes'],
  ['yEs', 'yEs'],
  ['0644', 420],
  ['0o17', 15],
  ['089', 89],
  ['-0x1F', -31],
  ['1_000', 1000],
  ['_1', '_1'],
  ['1e3', 1000],
  ['.5', 0.5],
  ['1.2.3', '1.2.3'],
  ['12:30', '12:30'],
  ['2024-01-02T03:04:05Z', '2024-01-02T03:04:05Z'],
  ['~', null],
  ['', null],
])('reads the scalar %j as %j', (text, value) => {
  expect(parseYaml(`key: ${text}`)).toEqual({ key: value });
});

test('skips a byte order mark and empty documents, and keeps the last duplicate key', () => {
  expect(parseYamlDocuments('\uFEFF---\r\na: 1\r\na: 2\r\n---\r\n# nothing\r\n---\r\n- b')).toEqual([{ a: 2 }, ['b']]);
});

test('skips the byte order mark of each file in a stream of them', () => {
  expect(parseYamlDocuments('\uFEFFa: 1\r\n---\r\n\uFEFFb: 2\n---\n\uFEFF# note\nc: 3')).toEqual([
    { a: 1 },
    { b: 2 },
    { c: 3 },
  ]);
});

test('merges and copies aliases', () => {
  const { a, b, c } = parseYaml('a: &a {x: 1}\nb: *a\nc: {<<: *a, z: 2}');
  expect([b, c]).toEqual([{ x: 1 }, { x: 1, z: 2 }]);
  expect(b).not.toBe(a);
});

test('keeps __proto__ as a key', () => {
  expect(JSON.stringify(parseYaml('__proto__: {a: 1}'))).toBe('{"__proto__":{"a":1}}');
});

const bomb = Array.from({ length: 40 }, (_, i) => `k${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join('\n');

test.each([
  ['a: 1\nb: [\nc: }', /^line 3: /],
  [`k0: &a0 x\n${bomb}`, /aliases add more than/],
  ['&a [*a]', /aliases nest/],
  ['a: .inf', /cannot hold/],
  ['a: 1\n---\nb: 2', /found 2/],
])('refuses bad input %#', (text, message) => {
  expect(() => parseYaml(text)).toThrow(message);
});

test('reads back what it formats', () => {
  const tricky = fc.constantFrom('y', 'no', '0644', '1_0', '~', '', '1e3', '<<');
  const value = fc.dictionary(fc.oneof(tricky, fc.string()), fc.oneof(tricky, fc.jsonValue({ maxDepth: 3 })));
  fc.assert(
    fc.property(value, (generated) => {
      const json = JSON.parse(JSON.stringify(generated));
      expect(parseYaml(formatYaml(json))).toEqual(json);
    }),
    { seed: 1, numRuns: 200 },
  );
});
