import { testOnStack } from '../harness/test-on-stack.ts';
import { expectToConverge } from '../scenarios/convergence/random-walk.ts';

// The period is an hour, so no tick mends what the watches miss.
const test = testOnStack();

test.concurrent.for([1, 2, 3])('random changes settle as the model says, with seed %i', (seed, { stack }) =>
  expectToConverge(stack, seed, 6),
);
