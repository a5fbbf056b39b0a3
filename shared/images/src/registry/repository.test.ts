import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { digestOf, Repository } from './repository.ts';

const content = Buffer.from('a');
const descriptor = { mediaType: '', digest: digestOf(content), size: content.length };

async function readBlobs(count, answer) {
  const seen = { requests: 0, open: 0, mostOpen: 0 };
  const repository = new Repository('reg.io/a', async () => {
    seen.requests++;
    seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
    await nextTurn();
    seen.open--;
    return answer();
  });
  const outcomes = await Promise.all(Array.from({ length: count }, () => repository.blob(descriptor).catch(String)));
  return { ...seen, outcomes };
}

test('blobs are fetched a few at a time', async () => {
  expect(await readBlobs(40, () => ({ status: 200, headers: {}, body: content }))).toMatchObject({
    mostOpen: 8,
    outcomes: Array(40).fill(content),
  });
});

test('the limit counts the bytes that arrive, whatever size was declared', async () => {
  const body = Buffer.alloc(9_000_000);
  const { requests, outcomes } = await readBlobs(150, () => ({ status: 404, headers: {}, body }));
  expect(requests).toBe(11);
  expect(outcomes.at(-1)).toMatch('exceed 32000000 bytes');
});

test('after a fault, the requests that wait are not made', async () => {
  expect(await readBlobs(40, () => Promise.reject(new Error('down')))).toMatchObject({
    requests: 8,
    outcomes: Array(40).fill('Error: down'),
  });
});
