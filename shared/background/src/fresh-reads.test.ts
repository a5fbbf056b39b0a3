import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FreshReads } from './fresh-reads.ts';

function scene() {
  const reads = new FreshReads();
  const begun = [];
  const ask = (key = 'a') => reads.get(key, () => new Promise((resolve, reject) => begun.push({ resolve, reject })));
  return { ask, begun };
}

test('those who ask during a read share the next one, and never its answer', async () => {
  const { ask, begun } = scene();
  const early = [ask(), ask()];
  await nextTurn();
  const late = [ask(), ask(), ask()];
  begun[0].resolve('old');
  await nextTurn();
  begun[1].resolve('new');
  expect(await Promise.all([...early, ...late])).toEqual(['old', 'old', 'new', 'new', 'new']);
  expect(begun).toHaveLength(2);
});

test("a failure is the reader's alone", async () => {
  const { ask, begun } = scene();
  const [reader, sharer] = [ask(), ask()];
  await nextTurn();
  const later = ask();
  begun[0].reject(new Error('aborted'));
  await expect(reader).rejects.toThrow('aborted');
  await nextTurn();
  for (const { resolve } of begun) resolve('there');
  expect(await Promise.all([sharer, later])).toEqual(['there', 'there']);
});

test('one key does not wait for another', async () => {
  const { ask, begun } = scene();
  void ask('slow');
  const answer = ask('quick');
  await nextTurn();
  begun[1].resolve('there');
  expect(await answer).toBe('there');
});
