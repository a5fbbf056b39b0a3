import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CelCompileError, CelError, kyvernoEnvironment } from '../index.ts';
import { parse } from './parser.ts';

const PIECES = String.raw`x x 1 2u 1.5 0x 'a' b'\xff' r" ''' \ true null in ( ) [ ] { } . .? , : ? ! - + % == < && || has( size( .map(x, .all(x, .or( //`;
const soup = fc.array(fc.constantFrom(...PIECES.split(' '), ' ', '\n'), { maxLength: 8 }).map((all) => all.join(''));

test('any text gives a tree, or an error at a place in the text', () => {
  const parses = (text) => {
    try {
      expect(parse(text).kind).toBeTypeOf('string');
    } catch (error) {
      expect(error).toBeInstanceOf(CelCompileError);
      expect(error.column).toBeGreaterThan(0);
      expect(error.column).toBeLessThanOrEqual(text.split('\n')[error.line - 1].length + 1);
    }
  };
  fc.assert(fc.property(fc.oneof(soup, fc.string({ unit: 'binary' })), parses), { seed: 1, numRuns: 2000 });
});

test("evaluating any text on any JSON fails only with CEL's own errors", () => {
  const environment = kyvernoEnvironment.extend({ variables: { x: 'dyn' } });
  const evaluates = (text, x) => {
    try {
      return environment.compile(text).evaluate({ x }, undefined) !== undefined;
    } catch (error) {
      return error instanceof CelError || error instanceof CelCompileError;
    }
  };
  fc.assert(fc.property(soup, fc.jsonValue({ maxDepth: 2 }), evaluates), { seed: 1, numRuns: 2000 });
});
