import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { nativeEquivalent } from './native.ts';

const joined = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(''));

test('agrees with RE2 on the patterns that it takes', () => {
  const patterns = joined(String.raw`^ ^ $ a - / . \. \\ \| \d \w \[ [a-z] [^a.-] * + ? |`.split(' '), 5);
  const texts = joined(['a', '1', '.', '-', '|', '\\', '[', '\n', '\r', '\u2028', '😀'], 4);
  const agrees = (pattern, text) => {
    const native = nativeEquivalent(pattern);
    fc.pre(native !== undefined);
    expect(native.test(text)).toBe(RE2JS.compile(pattern).test(text));
  };
  fc.assert(fc.property(patterns, texts, agrees), { seed: 1, numRuns: 3000 });
});

test.each(['a*b', '^a*a*b', '^(a|a)*$', String.raw`^\s`, '(?i)a'])('leaves %s to RE2', (pattern) => {
  expect(nativeEquivalent(pattern)).toBeUndefined();
});
