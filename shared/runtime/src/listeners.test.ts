import { expect, test, vi } from 'vitest';
import { Listeners } from './listeners.ts';

test('a listener hears nothing once its signal has aborted, even if that was before it was added', () => {
  const listeners = new Listeners();
  const term = new AbortController();
  const [timely, late] = [vi.fn(), vi.fn()];
  listeners.add(timely, term.signal);
  listeners.tell('new', 'old');
  term.abort();
  listeners.add(late, term.signal);
  listeners.tell('newer', 'new');
  expect([timely.mock.calls, late.mock.calls]).toEqual([[['new', 'old']], []]);
});
