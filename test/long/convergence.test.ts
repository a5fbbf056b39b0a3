import { testOnStack } from '../harness/test-on-stack.ts';
import { expectToConverge } from '../scenarios/convergence/random-walk.ts';

const test = testOnStack();
const SEEDS = Array.from({ length: 10 }, (_, index) => 101 + index);

test.concurrent.for(SEEDS)(
  'random changes settle as the model says, with seed %i',
  { timeout: 900_000 },
  (seed, { stack }) => expectToConverge(stack, seed, 15),
);
