import { expect, test } from 'vitest';
import {
  JmespathLimitError,
  JmespathSyntaxError,
  MAX_EXPRESSION_DEPTH,
  MAX_EXPRESSION_LENGTH,
  MAX_REGEX_LENGTH,
  MAX_VALUE_DEPTH,
  compileExpression,
} from './index.ts';

const environment = { now: () => 0, random: () => 0 };
const root = { text: 'a'.repeat(10_000), many: Array(10_000).fill('a') };
const evaluate = (source) => compileExpression(source).evaluate(root, environment);
const doubled = (times) => `\`1\`${' | [@, @]'.repeat(times)}`;

test.each([
  ['length', 'a'.repeat(MAX_EXPRESSION_LENGTH + 1)],
  ['brackets', '('.repeat(50_000)],
  ['negations', `${'!'.repeat(50_000)}a`],
  ['a long run of operators', `a${' || a'.repeat(50_000)}`],
  ['runs inside runs', `${'('.repeat(100)}a${`${' || a'.repeat(100)})`.repeat(100)}`],
  ['projections', `a${'[*]'.repeat(50_000)}`],
])('refuses an expression for its %s', (_name, source) => {
  expect(() => compileExpression(source)).toThrow(JmespathSyntaxError);
  expect(() => compileExpression(source)).toThrow('limit');
});

test('accepts what is just within the limits', () => {
  expect(evaluate(`${'no || '.repeat(MAX_EXPRESSION_DEPTH - 1)}'x'`)).toBe('x');
  expect(evaluate(`length('${'a'.repeat(MAX_EXPRESSION_LENGTH - 10)}')`)).toBe(MAX_EXPRESSION_LENGTH - 10);
  expect(evaluate(`length([${Array(1000).fill('text').join(',')}])`)).toBe(1000);
});

test.each([
  ['a result that doubles', doubled(60), 'cost limit'],
  ['a comparison of doubled values', `(${doubled(60)}) == (${doubled(60)})`, 'cost limit'],
  ['text of a doubled value', `to_string(${doubled(60)})`, 'cost limit'],
  ['a list that doubles', `many${' | [@, @][]'.repeat(40)}`, 'cost limit'],
  ['nested loops', `many[?\`[${Array(2000).fill(1).join(',')}]\`[?@]]`, 'cost limit'],
  [
    'a large pattern on long text',
    "regex_match('[ab]{1000}c{1000}', replace_all(text, 'a', 'aaaaaaaaaaaaaaaa'))",
    'cost limit',
  ],
  ['replacements that each read to the end', "regex_replace_all('a*b|c{1000}|a', text, '')", 'cost limit'],
  ['an endless random text', "random('a*?')", 'cost limit'],
  ['replace_all', "replace_all(text, 'a', text)", 'builds a string'],
  ['join', 'join(text, many)', 'builds a string'],
  ['regex_replace_all', "regex_replace_all('a', text, text)", 'builds a string'],
  ['a limit left of a flatten', 'split(join(text, many), text)[]', 'builds a string'],
  ['deep JSON', `parse_json('${'['.repeat(MAX_VALUE_DEPTH + 1)}${']'.repeat(MAX_VALUE_DEPTH + 1)}')`, 'nested'],
  ['a long pattern', `regex_match('${'a'.repeat(MAX_REGEX_LENGTH + 1)}', text)`, 'regular expression'],
])('stops %s', (_name, source, message) => {
  expect(() => evaluate(source)).toThrow(
    expect.objectContaining({ name: JmespathLimitError.name, message: expect.stringContaining(message) }),
  );
});
