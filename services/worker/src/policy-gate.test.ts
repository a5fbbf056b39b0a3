import { expect, test } from 'vitest';
import { PolicyGate } from './policy-gate.ts';

const first = { uid: 'a', generation: 1 };
const second = { uid: 'a', generation: 2 };
const gone = {};

test.each([
  ['has the version', first, first, false],
  ['has a later version', second, first, false],
  ['has an earlier version', first, second, true],
  ['has not seen the policy', undefined, first, true],
  ['has its predecessor', second, { uid: 'b', generation: 1 }, true],
  ['still has a policy that is gone', first, gone, true],
  ['has seen it go', undefined, gone, false],
])('a cache that %s', (_, cached, wanted, behind) => {
  const request = { policy: { kind: 'ClusterPolicy', name: 'quota', ...wanted } };
  expect(new PolicyGate({ get: () => cached }).isBehind({ request })).toBe(behind);
});
