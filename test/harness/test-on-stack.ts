import { beforeAll, test } from 'vitest';
import { Stack, type StackOptions } from './stack.ts';

const SHOWN_LINES = 8;

function recentComplaints(stack: Stack): string {
  const services = stack.processes().filter(({ http }) => http);
  const complaints = (name: string) =>
    stack
      .log(name)
      .split('\n')
      .filter((line) => line !== '' && !/^\{"level":"(debug|info)"/.test(line));
  return services.flatMap(({ name }) => [`--- ${name}`, ...complaints(name).slice(-SHOWN_LINES)]).join('\n');
}

/** A `test` whose context has a `stack`, shared by the whole file. A failure prints the services' latest warnings. */
export function testOnStack(options?: StackOptions, prepare?: (stack: Stack) => Promise<unknown>) {
  let stack: Stack;
  beforeAll(async () => {
    stack = await Stack.start(options);
    return () => stack.stop();
  });
  beforeAll(async () => void (await prepare?.(stack)));
  return test.extend<{ stack: Stack }>({
    stack: async ({ onTestFailed }, use) => {
      onTestFailed(() => console.error(recentComplaints(stack)));
      await use(stack);
    },
  });
}
