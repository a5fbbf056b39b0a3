import { search } from '@jmespath-community/jmespath';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MissingKeyError, compileExpression } from './index.ts';

const environment = { now: () => 0, random: () => 0 };
const name = fc.constantFrom('a', 'b', 'c');
const scalar = fc.constantFrom(null, true, false, 0, 1, 2, -1.5, '', 'x', 'xy');
const json = (depth) =>
  depth === 0
    ? scalar
    : fc.oneof(
        scalar,
        fc.array(json(depth - 1), { maxLength: 3 }),
        fc.dictionary(name, json(depth - 1), { noNullPrototype: true }),
      );
const object = fc.record({ a: json(2), b: json(2), c: json(1) }, { noNullPrototype: true });
const document = fc.record({ a: object, b: fc.array(object, { maxLength: 4 }), c: json(3) }, { noNullPrototype: true });

const text = (parts, ...holes) => fc.tuple(...holes).map((values) => String.raw({ raw: parts }, ...values));
const bound = fc.constantFrom('', '0', '1', '-1', '-2', '5');

/**
 * The community dialect differs by design in slicing strings and in multi-selects on null, so those are guarded.
 * A projection is closed by brackets, since implementations disagree on how far its right side reaches.
 */
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      name,
      name,
      text`${name}.${name}`,
      fc.constant('@'),
      json(1).map((value) => `\`${JSON.stringify(value)}\``),
    ),
    text`(${tie('expression')}).${name}`,
    text`(${tie('expression')})[${fc.integer({ min: -3, max: 3 })}]`,
    text`(to_array(${tie('expression')})[${bound}:${bound}:${fc.constantFrom('', '2', '-1')}])`,
    text`((${tie('expression')})${fc.constantFrom('[*]', '[]', '.*')}${fc.constantFrom('', '.a', '.b', '[0]')})`,
    text`((${tie('expression')})[?${tie('expression')}]${fc.constantFrom('', '.a')})`,
    text`${tie('expression')} ${fc.constantFrom('|', '||', '&&', '==', '!=', '<', '>=')} ${tie('expression')}`,
    text`!(${tie('expression')})`,
    text`(not_null(@, 'x') | [${tie('expression')}, ${tie('expression')}])`,
    text`(not_null(@, 'x') | {a: ${tie('expression')}, b: ${tie('expression')}})`,
    text`${fc.constantFrom('type', 'to_array', 'not_null')}(${tie('expression')})`,
    text`map(&(${tie('expression')}), to_array(${tie('expression')}))`,
  ),
}));

function evaluate(source, data) {
  try {
    return compileExpression(source).evaluate(data, environment);
  } catch (error) {
    if (error instanceof MissingKeyError) return null;
    throw error;
  }
}

test('operators agree with the community implementation, once a missing key is read as null', () => {
  fc.assert(
    fc.property(expression, document, (source, data) => {
      expect(evaluate(source, data)).toEqual(search(data, source));
    }),
    { seed: 1, numRuns: 4000 },
  );
});

test('a result depends on nothing outside the reads of its expression', () => {
  const keep = (value, paths) =>
    paths.some((path) => path.length === 0) || value?.constructor !== Object
      ? value
      : Object.fromEntries(
          Object.keys(value).flatMap((key) => {
            const below = paths.filter((path) => path[0] === key).map((path) => path.slice(1));
            return below.length === 0 ? [] : [[key, keep(value[key], below)]];
          }),
        );
  fc.assert(
    fc.property(expression, document, (source, data) => {
      expect(evaluate(source, keep(data, compileExpression(source).reads))).toEqual(evaluate(source, data));
    }),
    { seed: 2, numRuns: 2000 },
  );
});

const numbers = fc.array(fc.integer({ min: -20, max: 20 }), { minLength: 1, maxLength: 6 });
const word = fc.string({ unit: fc.constantFrom('x', 'y', 'z'), maxLength: 3 });
const words = fc.array(word, { minLength: 1, maxLength: 4 });

// Two faults of the oracle are avoided: its `sort` orders numbers as text, and its `min_by` gives null for a zero.
test.each([
  'sort_by(numbers, &@)',
  ...['sum', 'avg', 'min', 'max', 'reverse', 'length'].map((f) => `${f}(numbers)`),
  ...['min', 'max', 'sort'].map((f) => `${f}(words)`),
  ...['sort_by', 'min_by', 'max_by'].map((f) => `${f}(numbers[?@ != \`0\`], &abs(@))`),
  ...['starts_with', 'ends_with', 'contains'].map((f) => `${f}(words[0], word)`),
  ...['keys', 'values', 'length'].map((f) => `${f}(object)`),
  '[ceil(avg(numbers)), floor(avg(numbers)), to_number(to_string(numbers[0]))]',
  '[join(word, words), contains(words, word), reverse(word), length(word)]',
  'merge(object, {b: word})',
])('%s agrees with the community implementation', (source) => {
  fc.assert(
    fc.property(fc.record({ numbers, word, words, object }, { noNullPrototype: true }), (data) => {
      expect(evaluate(source, data)).toEqual(search(structuredClone(data), source));
    }),
    { seed: 3, numRuns: 100 },
  );
});
