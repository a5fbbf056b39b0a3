import { Wakeup } from '@reeve/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PairIndex } from './pair-index.ts';
import { keyOf, resultOf } from './pairs.test-support.ts';
import { RepairLoop } from './repair-loop.ts';

test('lets other work run while it checks a long list, and repairs every pair once', async () => {
  const index = new PairIndex(0);
  const triggers = Array.from({ length: 12_000 }, (_, each) => `team-${each}`);
  for (const trigger of triggers) index.setResult(keyOf(trigger), resultOf(trigger));
  let checked = 0;
  let checkedAtFirstTurn;
  const policies = {
    get() {
      if (checked++ === 0) setImmediate(() => (checkedAtFirstTurn = checked));
    },
  };
  const published = [];
  const publisher = { waitingRepairs: () => new Set(), publish: (pairs) => published.push(...pairs) };
  const tracker = { index, synced: true, changed: new Wakeup(), cluster: { triggers: () => undefined } };
  const term = new AbortController();
  onTestFinished(() => term.abort());

  const loop = new RepairLoop();
  loop.suspect(index.all(), 0);
  void loop.run({ tracker, policies, publisher, log: { debug: () => undefined } }, term.signal);

  await vi.waitUntil(() => published.length >= triggers.length, { timeout: 10_000 });
  expect(published.map(({ trigger }) => trigger.name)).toEqual(triggers);
  expect(checkedAtFirstTurn).toBe(5_000);
});
