import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Lifetime } from './lifetime.ts';

test('the signal aborts first, and then the steps run once, one at a time, the last added first', async () => {
  const [lifetime, log] = [new Lifetime(), []];
  lifetime.onEnd(() => log.push('connection closed'));
  lifetime.onEnd(() => setImmediate().then(() => log.push('work finished')));
  lifetime.signal.addEventListener('abort', () => log.push('aborted'));
  await Promise.all([lifetime.end(), lifetime.end()]);
  expect(log).toEqual(['aborted', 'work finished', 'connection closed']);
});

test('a step that fails keeps no other from running, and is reported', async () => {
  const [lifetime, log, fault] = [new Lifetime(), [], new Error('stuck')];
  lifetime.onEnd(() => log.push('ran'));
  lifetime.onEnd(() => Promise.reject(fault));
  await expect(lifetime.end()).rejects.toMatchObject({ errors: [fault] });
  expect(log).toEqual(['ran']);
});

test('a step that is added during the end, or after it, still runs', async () => {
  const [lifetime, log] = [new Lifetime(), []];
  lifetime.onEnd(() => lifetime.onEnd(() => log.push('during')));
  await lifetime.end();
  lifetime.onEnd(() => log.push('after'));
  expect(log).toEqual(['during', 'after']);
});
