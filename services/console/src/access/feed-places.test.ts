import { expect, test } from 'vitest';
import { FeedPlaces, MAX_FEEDS } from './feed-places.ts';

test('a user with all their feeds open leaves room for others, and for themselves once one closes', () => {
  const places = new FeedPlaces();
  const [leave] = Array.from({ length: MAX_FEEDS.perUser }, () => places.take('a'));
  expect(() => places.take('a')).toThrow('each user 10 pages');
  places.take('b');
  leave?.();
  places.take('a');
  expect(places.taken).toBe(MAX_FEEDS.perUser + 1);
});

test('all users together have a limit too', () => {
  const places = new FeedPlaces();
  for (let index = 0; index < MAX_FEEDS.inAll; index++) places.take(`user-${index}`);
  expect(() => places.take('late')).toThrow('serves 100 pages');
});
