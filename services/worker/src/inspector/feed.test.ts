import { Lifetime } from '@reeve/runtime';
import { expect, onTestFinished, test } from 'vitest';
import { serveInspectorFeed } from './feed.ts';

test('serves the page and the events only under the token', async () => {
  const lifetime = new Lifetime();
  onTestFinished(() => lifetime.end());
  const { url } = await serveInspectorFeed(0, lifetime);
  const { origin, pathname } = new URL(url);
  const answerTo = async (path: string): Promise<string | number | null> => {
    const { ok, status, headers, body } = await fetch(origin + path);
    await body?.cancel();
    return ok ? headers.get('content-type') : status;
  };
  const wrong = `/${'x'.repeat(pathname.length - 1)}/events`;
  expect(await Promise.all(['/', '/events', wrong].map(answerTo))).toEqual([403, 403, 403]);
  expect(await Promise.all([pathname, `${pathname}/events`].map(answerTo))).toEqual(['text/html', 'text/event-stream']);
});
