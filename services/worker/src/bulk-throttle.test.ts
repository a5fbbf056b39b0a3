import { expect, test } from 'vitest';
import { BulkThrottle } from './bulk-throttle.ts';

function inFanOut(throttle = new BulkThrottle(64)) {
  for (let owner = 0; owner < 100; owner++) throttle.slots.request(owner, () => {});
  return throttle;
}

test('only a slow live read shrinks the lane, by half, and never below two', () => {
  const throttle = inFanOut();
  const sizes = [10, 500, 500, 10, 500, 500, 500, 500].map((ms) => (throttle.noteLiveRead(ms, 0), throttle.slots.size));
  expect(sizes).toEqual([64, 32, 16, 16, 8, 4, 2, 2]);
});

test('runs in progress end before a smaller lane grants another', () => {
  const throttle = inFanOut();
  throttle.noteLiveRead(500, 0);
  for (let owner = 0; owner < 40; owner++) throttle.slots.release(owner);
  expect(throttle.slots.busy).toBe(32);
});

test('beside live work a fan-out starts small and grows slowly; without any it is soon at its setting', () => {
  const throttle = new BulkThrottle(64);
  throttle.noteLiveRead(5, 0);
  inFanOut(throttle);
  for (let now = 0; now <= 1_000; now += 10) throttle.noteBulkRun(0.7, now);
  expect(throttle.slots.busy).toBe(4);
  for (let run = 0; run < 100; run++) throttle.noteBulkRun(0.7, 3_001);
  expect(throttle.slots.busy).toBe(64);
});

test('a Lease that runs low shrinks the lane to eight, and for a minute it grows back slowly', () => {
  const throttle = inFanOut();
  const sizeAfter = (leaseShare, now) => {
    for (let run = 0; run < 100; run++) throttle.noteBulkRun(leaseShare, now);
    return throttle.slots.size;
  };
  expect([sizeAfter(0.55, 0), sizeAfter(0.45, 0), sizeAfter(0.45, 1_000)]).toEqual([64, 8, 8]);
  throttle.noteLiveRead(5, 1_000);
  expect([sizeAfter(0.7, 1_500), sizeAfter(0.7, 60_000), sizeAfter(0.7, 61_001)]).toEqual([9, 10, 64]);
});

test('a Lease that runs low does not widen a lane that live work has narrowed', () => {
  const throttle = new BulkThrottle(64);
  throttle.noteLiveRead(5, 0);
  throttle.noteBulkRun(0.1, 1_000);
  expect(throttle.slots.size).toBe(2);
});

test('a setting of one is kept', () => {
  const throttle = new BulkThrottle(1);
  throttle.noteLiveRead(5, 0);
  expect(inFanOut(throttle).slots.busy).toBe(1);
});

test('a shard takes in twice the slots that the lane has now, but enough for a fetch to be worth its call', () => {
  const throttle = inFanOut();
  const windows = [10, 500, 500, 500, 500].map((ms) => (throttle.noteLiveRead(ms, 0), throttle.window));
  expect(windows).toEqual([128, 64, 32, 16, 16]);
  expect(new BulkThrottle(1).window).toBe(2);
});
