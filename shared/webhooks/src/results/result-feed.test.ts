import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ResultFeed } from './result-feed.ts';

test("outcomes arrive later, without a Secret's value or a dry run, and despite a listener that throws", async () => {
  const [heard, errors] = [[], []];
  const feed = new ResultFeed((error) => errors.push(error));
  feed.subscribe(() => JSON.parse('{'));
  feed.subscribe(({ results }) => heard.push(results[0].message));
  const input = { resource: { kind: 'Secret' }, object: { data: { key: btoa('hunter2') } } };
  feed.publish({ input, results: [{ message: 'hunter2 is weak' }] });
  feed.publish({ input: { ...input, request: { dryRun: true } }, results: [{ message: 'dry' }] });
  expect(heard).toEqual([]);
  await setImmediate();
  expect([heard, errors.length]).toEqual([['[secret] is weak'], 1]);
});
