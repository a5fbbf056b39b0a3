import { expect } from 'vitest';
import { outputsOf, patch, writesTo } from '../harness/cluster.ts';
import { setUpIn, type Family } from '../harness/families.ts';
import { whilePaused } from '../harness/faults.ts';
import { base64, numbered, SECRET, trigger } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { requestsOf } from '../harness/requests.ts';
import type { Stack } from '../harness/stack.ts';
import { inParallel, until } from '../harness/until.ts';

const ENCODED = {
  classic: '{{ base64_encode(request.object.data.value) }}',
  cel: '(( base64.encode(bytes(string(object.data.value))) ))',
};
const UPDATES = 10;

/** Each trigger is created and updated ten times while the workers are stopped. Nothing else may write Secrets. */
export async function expectUpdatesToMerge(stack: Stack, family: Family, triggers: number): Promise<void> {
  await grant(stack, 'secrets');
  const policy = `merged-updates-${family.family}`;
  const output = { ...SECRET, data: { value: ENCODED[family.family] } };
  const { ref } = await setUpIn(stack, family, policy, { synchronize: true, outputs: [output] });
  const names = numbered('trigger', triggers);
  const writesBefore = await writesTo(stack, 'secrets');

  await whilePaused(stack, 'worker', async () => {
    await inParallel(triggers, 8, async (index) => {
      const created = await stack.kube.create(trigger(policy, names[index]!));
      for (let round = 1; round <= UPDATES; round++) {
        await patch(stack, created, { data: { value: `${names[index]} ${round}` } });
      }
    });
    expect(await stack.backlog(requestsOf(ref, 'live'))).toBeGreaterThanOrEqual(triggers * (UPDATES + 1));
  });
  // Where the stack ticks, its bulk lane is never empty for long.
  for (const lane of ['live', 'retry'] as const) {
    await until(`an empty ${lane} lane`, async () => !(await stack.backlog(requestsOf(ref, lane))), 300_000);
  }

  const outputs = await outputsOf(stack, policy, SECRET);
  expect(Object.fromEntries(outputs.map(({ metadata, data }) => [metadata.name, data]))).toEqual(
    Object.fromEntries(names.map((name) => [`${name}-out`, { value: base64(`${name} ${UPDATES}`) }])),
  );
  expect((await writesTo(stack, 'secrets')) - writesBefore).toBe(triggers);
}
