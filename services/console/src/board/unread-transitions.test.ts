import { expect, test } from 'vitest';
import { UnreadTransitions } from './unread-transitions.ts';

test('the latest announcements are kept in order, within the limit, and given once', () => {
  const unread = new UnreadTransitions(4);
  [...'abcdef'].forEach((text, at) => unread.add(text, at));
  expect(unread.take().map(({ text, at }) => text + at)).toEqual(['c2', 'd3', 'e4', 'f5']);
  expect(unread.take()).toEqual([]);
});
