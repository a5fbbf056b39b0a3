import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` returns something truthy, and resolves with that. An error counts as "not yet". */
export async function until<T>(what: string, check: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  let cause: unknown;
  const startedAt = Date.now();
  // Many long waits that each poll fast would starve what they wait for.
  const pause = () => sleep(Math.min(250, 50 + (Date.now() - startedAt) / 20));
  for (; Date.now() < startedAt + timeoutMs; await pause()) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`gave up waiting for ${what}`, { cause });
}

/** Runs `task` for 0 to `count` - 1, `width` at a time. */
export async function inParallel(
  count: number,
  width: number,
  task: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const lane = async () => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}
