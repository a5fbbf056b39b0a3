import { expect, test } from 'vitest';
import { Slots } from './slots.ts';

function lineOf(size, owners) {
  const [slots, granted] = [new Slots(size), []];
  for (const owner of owners) slots.request(owner, () => granted.push(owner));
  return { slots, granted };
}

test('slots are granted in the order asked, up to the budget', () => {
  const { slots, granted } = lineOf(2, 'abcd');
  expect(granted).toEqual(['a', 'b']);
  slots.release('b');
  expect([granted, slots.busy]).toEqual([['a', 'b', 'c'], 2]);
});

test('one who leaves the line is never granted, and frees nothing', () => {
  const { slots, granted } = lineOf(1, 'abc');
  slots.release('b');
  expect(granted).toEqual(['a']);
  slots.release('a');
  expect(granted).toEqual(['a', 'c']);
});

test('releasing twice frees one slot', () => {
  const { slots, granted } = lineOf(1, 'abc');
  slots.release('a');
  slots.release('a');
  expect(granted).toEqual(['a', 'b']);
});

test('a task that fails frees its slot', async () => {
  const slots = new Slots(1);
  const [failing, next] = [slots.run(() => Promise.reject(new Error('failed'))), slots.run(async () => slots.busy)];
  await expect(failing).rejects.toThrow('failed');
  expect([await next, slots.busy]).toEqual([1, 0]);
});
