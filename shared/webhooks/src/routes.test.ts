import { expect, test } from 'vitest';
import { FAMILIES } from './families.ts';
import { pathOf, routeOf } from './routes.ts';

const familyOf = (wanted) => FAMILIES.find(({ prefix }) => prefix === wanted);
const SHARED = { failurePolicy: 'Fail', alone: false, audience: 'abc' };
const named = (count) => Array.from({ length: count }, (_, index) => ({ name: `p${count - index}` }));

test.each([
  ['validate', named(2), SHARED, '/validate/fail', [{ alone: true }, { failurePolicy: 'Ignore' }]],
  [
    'mutate',
    [{ namespace: 'a', name: 'b' }],
    { ...SHARED, alone: true },
    '/mutate/fail/finegrained/a/b',
    [{ namespace: undefined }, { name: 'c' }],
  ],
  ['vpol', named(2), SHARED, '/vpol/p1/p2', [{ name: 'p3' }]],
  [
    'nmpol',
    named(51),
    SHARED,
    '/nmpol-group/fail/abc',
    [{ alone: true }, { audience: 'def' }, { failurePolicy: 'Ignore' }],
  ],
])('a path of %s serves the policies that it was made for, and no other', (prefix, refs, placement, path, changes) => {
  expect(pathOf(familyOf(prefix), refs, placement)).toBe(path);
  const route = routeOf(path);
  expect(route.family).toBe(familyOf(prefix));
  expect(refs.every((ref) => route.names(ref) && route.serves(ref, placement))).toBe(true);
  expect(changes.filter((change) => route.serves({ ...refs[0], ...change }, { ...placement, ...change }))).toEqual([]);
});

test.each(['/', '/vpol', '/validate/maybe', '/validate/fail/more', '/validate/fail/finegrained', '/other/a'])(
  '%s is no route',
  (path) => expect(routeOf(path)).toBeUndefined(),
);
