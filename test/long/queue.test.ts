import { testOnStack } from '../harness/test-on-stack.ts';
import { expectFailuresToStayApart } from '../scenarios/failing-crowd.ts';
import { expectUpdatesToMerge } from '../scenarios/merged-updates.ts';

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
