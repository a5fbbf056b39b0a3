import { beforeAll, test } from 'vitest';
import { Stack, type StackOptions } from './stack.ts';

const SHOWN_LINES = 8;
/** A short-lived control plane can trade memory for the time that Go spends on collecting it. */
const THRIFTY = { GOGC: '400' };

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
    stack = await Stack.start({ ...options, env: { ...THRIFTY, ...options?.env } });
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
