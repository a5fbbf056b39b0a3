import { expect, test } from 'vitest';
import { expiryOf, TTL_LABEL, ttlProblem } from './ttl-label.ts';

const labelled = (ttl, annotations?) => ({
  creationTimestamp: '2030-01-01T00:00:00Z',
  labels: { [TTL_LABEL]: ttl },
  annotations,
});

test.each([
  ['0', '2030-01-01T00:00:00'],
  ['90s', '2030-01-01T00:01:30'],
  ['1.5h', '2030-01-01T01:30:00'],
  ['1w2d3h', '2030-01-10T03:00:00'],
  ['2Days30mins', '2030-01-03T00:30:00'],
  ['2028-02-29', '2028-02-29T00:00:00'],
  ['2031-07-19T235900Z', '2031-07-19T23:59:00'],
])('%s expires at %s', (ttl, time) => {
  expect([expiryOf(labelled(ttl)), ttlProblem(labelled(ttl))]).toEqual([Date.parse(`${time}Z`), undefined]);
});

test.each([
  '',
  '10',
  'never',
  '1month',
  '1y1s',
  '1.5d',
  '2030-02-30',
  '2030-13-01',
  '2030-01-01T240000Z',
  '2030-01-01T1200Z',
])('"%s" never expires, and is named in the problem', (ttl) => {
  expect(expiryOf(labelled(ttl))).toBeUndefined();
  expect(ttlProblem(labelled(ttl))).toContain(`cannot be parsed as any recognizable format ("${ttl}"`);
});

test('a propagation that does not exist is a problem', () => {
  const problemWith = (value) => ttlProblem(labelled('1h', { 'cleanup.kyverno.io/propagation-policy': value }));
  expect([problemWith('Orphan'), problemWith('orphan')]).toEqual([undefined, expect.stringContaining('no effect')]);
});

test('a capital M counts minutes, with a warning to whoever meant months', () => {
  expect(expiryOf(labelled('3M'))).toBe(Date.parse('2030-01-01T00:03:00Z'));
  expect(['3M', '1M2d', '3m', '3Mins'].map((ttl) => ttlProblem(labelled(ttl)))).toEqual([
    expect.stringContaining('3M counts minutes, not months'),
    expect.stringContaining('1M2d counts minutes, not months'),
    undefined,
    undefined,
  ]);
});
