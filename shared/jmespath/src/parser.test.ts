import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JmespathSyntaxError, compileExpression } from './index.ts';

function refusalOf(source) {
  try {
    compileExpression(source);
  } catch (error) {
    expect(error).toBeInstanceOf(JmespathSyntaxError);
    return error;
  }
}

test.each([
  ['', 1, 'Expected an expression but found the end'],
  ['a.', 3, 'Expected a name'],
  ['labels.app-name', 11, "Unknown char: '-'"],
  ['a = b', 3, "Unknown char: '='"],
  ['a b', 3, 'Expected the end but found a name'],
  ['a[b]', 3, 'Expected a number'],
  ['a[1:2:3:4]', 8, "Expected ']'"],
  ['a == 1', 6, 'found a number'],
  ["a || 'x\\'", 6, "Unclosed delimiter: '"],
  ['`text`', 1, 'Invalid JSON'],
  ['{a: b', 6, 'Expected a name'],
  ['"length"(a)', 9, "found '('"],
  ['a || nope(b)', 6, 'unknown function: nope'],
  ['constructor(a)', 1, 'unknown function: constructor'],
  ['length(a, b)', 1, 'length() takes 1 but was given 2'],
  ['merge()', 1, 'takes at least 1'],
  ['sort_by(a, b)', 12, "Expected '&'"],
  ['length(&a)', 8, "found '&'"],
])('%j is refused at column %i', (source, column, reason) => {
  expect(refusalOf(source)).toMatchObject({ column, message: expect.stringContaining(reason) });
});

test('any text gives an expression or a located error', () => {
  const pieces = 'a "b" \'c\' `1` 0 -1 . * @ [ ] [] [? { } ( ) , : | || && & ! == < map( abs( " \' ` \\'.split(' ');
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(' ', ...pieces) }));
  fc.assert(
    fc.property(text, (source) => {
      const refusal = refusalOf(source);
      return refusal === undefined || (refusal.column >= 1 && refusal.column <= source.length + 1);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
