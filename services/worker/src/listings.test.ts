import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Listings } from './listings.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

/** A fan-out whose list has just been made. */
function fanOut() {
  const [watches, life, at] = [[], new AbortController(), Date.now()];
  const watch = (query, sink, span) => watches.push({ query, sink, ...span });
  const listings = new Listings({ watch, silenceMs: 40_000, signal: life.signal });
  const holds = (name = 'still', version = '7') =>
    listings.holdsFor({
      policy: { kind: 'Policy', namespace: 'team', name: 'policy' },
      trigger: { apiVersion: 'v1', kind: 'Pod', namespace: 'team', name },
      listed: { at, version, trigger: {} },
    });
  /** Runs a request each second. */
  const work = (seconds) =>
    Array.from({ length: seconds }, () => {
      vi.advanceTimersByTime(1_000);
      return holds();
    });
  return { watches, life, holds, work };
}

const pod = (name) => ({ metadata: { namespace: 'team', name } });

test('a short fan-out opens no watch, and a long one opens one and trusts its list throughout', () => {
  const { watches, work } = fanOut();
  expect([work(14).every(Boolean), watches]).toEqual([true, []]);
  expect(work(600).every(Boolean)).toBe(true);
  expect(watches).toMatchObject([{ query: { kind: 'Pod', namespace: 'team', metadataOnly: true }, since: '7' }]);
});

test('a trigger that has changed or gone is read again, however young the list', () => {
  const { watches, holds, work } = fanOut();
  work(20);
  watches[0].sink.put(pod('changed'));
  watches[0].sink.remove(pod('gone'));
  const answers = () => ['changed', 'gone', 'still'].map((name) => holds(name));
  expect(answers()).toEqual([false, false, true]);
  work(100);
  expect(answers()).toEqual([false, false, true]);
});

test('a list that is old when its first request runs is trusted once its watch has outlasted the silence deadline', () => {
  const { holds, work } = fanOut();
  vi.advanceTimersByTime(61_000);
  expect([holds(), work(40).some(Boolean), work(1)]).toEqual([false, false, [true]]);
});

test.each([
  ['breaks', ({ onError }) => onError(new Error('too old'))],
  ['lists again', ({ sink }) => sink.beginList()],
])('a watch that %s is closed for good, and the list holds for its first minute only', (_, happen) => {
  const { watches, work } = fanOut();
  work(20);
  happen(watches[0]);
  expect([work(40).every(Boolean), work(300).some(Boolean)]).toEqual([true, false]);
  expect(watches.map(({ signal }) => signal.aborted)).toEqual([true]);
});

test('a list without a version, or past the eighth that is watched, holds for its first minute only', () => {
  const { watches, holds } = fanOut();
  const versions = ['', ...'123456789'];
  vi.advanceTimersByTime(20_000);
  expect(versions.every((version) => holds('still', version))).toBe(true);
  vi.advanceTimersByTime(41_000);
  expect(versions.filter((version) => !holds('still', version))).toEqual(['', '9']);
  expect(watches).toHaveLength(8);
  watches[0].onError(new Error('forbidden'));
  holds('still', '9');
  expect(watches[8].since).toBe('9');
});

test('a watch ends a minute after its fan-out, or with the service', () => {
  const { watches, life, work } = fanOut();
  work(20);
  vi.advanceTimersByTime(60_000);
  work(1);
  expect(watches.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  life.abort();
  expect([watches[1].signal.aborted, vi.getTimerCount()]).toEqual([true, 0]);
});
