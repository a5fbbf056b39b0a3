import { rename } from 'node:fs/promises';
import path from 'node:path';
import type { Stack } from './stack.ts';
import { until } from './until.ts';

export async function untilReady(stack: Stack, prefix: string): Promise<void> {
  for (const { name, http } of stack.processes(prefix)) {
    await until(`${name} to be ready`, async () => (await fetch(`${http}/readyz`)).ok, 60_000);
  }
}

/** Signals the services before it first yields, and resolves when their successors are ready. */
export async function restart(stack: Stack, prefix: string, signal: NodeJS.Signals): Promise<void> {
  const before = stack.processes(prefix).map(({ pid }) => pid);
  stack.signal(prefix, signal);
  await until(`${prefix} to restart`, () => stack.processes(prefix).every(({ pid }) => !before.includes(pid)));
  await untilReady(stack, prefix);
}

/** Freezes processes for as long as `meanwhile` runs. Their sockets stay open, and nothing answers. */
export async function whilePaused<T>(stack: Stack, prefix: string, meanwhile: () => Promise<T>): Promise<T> {
  stack.signal(prefix, 'SIGSTOP');
  try {
    return await meanwhile();
  } finally {
    stack.signal(prefix, 'SIGCONT');
  }
}

/** Afterwards it waits for an answer, since the test's own connection may have been given up meanwhile. */
export async function whileNatsIsFrozen<T>(stack: Stack, meanwhile: () => Promise<T>): Promise<T> {
  const result = await whilePaused(stack, 'nats-server', meanwhile);
  await until('NATS to answer', () => stack.store.queue.usage());
  return result;
}

/** Kills nats-server, and hides its configuration so that it cannot be restarted until `meanwhile` has run. */
export async function whileNatsIsDown<T>(stack: Stack, meanwhile: () => Promise<T>): Promise<T> {
  const config = path.join(stack.stateDir, 'reeve-data/nats.conf');
  await rename(config, `${config}.hidden`);
  try {
    stack.signal('nats-server', 'SIGKILL');
    await until('NATS to go', () => !stack.bus.connected);
    return await meanwhile();
  } finally {
    await rename(`${config}.hidden`, config);
    await until('NATS to return', () => stack.bus.connected);
  }
}
