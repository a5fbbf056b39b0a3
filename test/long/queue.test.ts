import { testOnStack } from '../harness/test-on-stack.ts';
import { expectFailuresToStayApart } from '../scenarios/failing-crowd.ts';
import { expectUpdatesToMerge } from '../scenarios/merged-updates.ts';
import { expectNoPhantomRequests } from '../scenarios/phantom-requests.ts';

const test = testOnStack();
const timeout = 900_000;

test(
  '1,500 triggers, each updated ten times while the workers are stopped, take one write each',
  { timeout },
  ({ stack }) => expectUpdatesToMerge(stack, 1_500),
);

test('1,500 failing triggers back off, and hold up no healthy one', { timeout }, ({ stack }) =>
  expectFailuresToStayApart(stack, 1_500, 12),
);

test('matchConditions that accept 10 of 2,000 namespaces publish 10 requests', { timeout }, ({ stack }) =>
  expectNoPhantomRequests(stack, 2_000),
);
