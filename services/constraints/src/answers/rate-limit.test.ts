import { Hono } from 'hono';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rateLimit } from './rate-limit.ts';

test("a user who has spent their budget waits, and another's is untouched", async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const app = new Hono()
    .use((context, next) => {
      context.set('viewer', { user: { username: context.req.path } });
      return next();
    })
    .use(rateLimit(1))
    .get('*', (context) => context.text(''))
    .onError((error, context) => context.text(error.message, error.status));
  const statuses = [];
  for (const user of [...'aaaaaab']) statuses.push((await app.request(`/${user}`)).status);
  expect(statuses).toEqual([200, 200, 200, 200, 429, 429, 200]);
  vi.advanceTimersByTime(1_000);
  expect((await app.request('/a')).status).toBe(200);
});
