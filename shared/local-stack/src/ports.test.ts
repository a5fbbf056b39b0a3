import { expect, onTestFinished, test } from 'vitest';
import { holdPort, PortPool, releasePort } from './ports.ts';

function newPool() {
  const pool = new PortPool();
  onTestFinished(() => pool.close());
  return pool;
}

test('pools never hand out the same port, though none is bound yet', async () => {
  // Enough blocks that pools which merely chose at random would almost surely collide.
  const takes = Array.from({ length: 150 }, () => newPool().take());
  const hungry = newPool();
  takes.push(...Array.from({ length: 45 }, () => hungry.take()));
  const ports = await Promise.all(takes);

  expect(new Set(ports).size).toBe(195);
  expect(Math.max(...ports)).toBeLessThan(32768);
});

test('a port that another program listens on is skipped', async () => {
  const pool = newPool();
  const next = (await pool.take()) + 1;
  const squatter = await holdPort(next);
  onTestFinished(() => squatter && releasePort(squatter));
  expect(await pool.take()).not.toBe(next);
});
