import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLength } from './index.ts';

test('is the length of the text, where nothing needs an escape', () => {
  const values = fc.jsonValue({ stringUnit: fc.constantFrom('a', 'é', ' ') });
  const property = fc.property(values, (value) => jsonLength(value, Infinity) === JSON.stringify(value).length);
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('stops past the limit, however often parts are shared', () => {
  const doubled = Array.from({ length: 80 }).reduce((half) => ({ a: half, b: [half] }), 1);
  expect(jsonLength(doubled, 1000)).toBeGreaterThan(1000);
});
