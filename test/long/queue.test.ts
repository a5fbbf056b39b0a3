import { describe } from 'vitest';
import { FAMILIES } from '../harness/families.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { expectFailuresToStayApart } from '../scenarios/failing-crowd.ts';
import { expectUpdatesToMerge } from '../scenarios/merged-updates.ts';
import { expectNoPhantomRequests } from '../scenarios/phantom-requests.ts';

const test = testOnStack();
const timeout = 900_000;

describe.for(FAMILIES)('under a $family policy', { timeout }, (family) => {
  test('1,500 triggers, each updated ten times while the workers are stopped, take one write each', ({ stack }) =>
    expectUpdatesToMerge(stack, family, 1_500));

  test('1,500 failing triggers back off, and hold up no healthy one', ({ stack }) =>
    expectFailuresToStayApart(stack, family, 1_500, 12));

  test('conditions that accept 10 of 2,000 namespaces publish 10 requests', ({ stack }) =>
    expectNoPhantomRequests(stack, family, 2_000));
});
