import { parseRequest } from '@reeve/requests';
import { expect } from 'vitest';
import { createAll, eventually, remove, untilPresent } from '../harness/cluster.ts';
import { setUpIn, type Family } from '../harness/families.ts';
import { configMapRef, numbered, trigger } from '../harness/objects.ts';
import { failuresOf, overhear, overhearTransitions, requestsOf, untilDrained } from '../harness/requests.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';

/** Jitter takes up to a fifth off each pause. */
const SHORTEST_SHARE = 0.8;

/** Many triggers whose output the server always refuses, each followed for `attempts` attempts, and a healthy one. */
export async function expectFailuresToStayApart(
  stack: Stack,
  family: Family,
  triggers: number,
  attempts: number,
): Promise<void> {
  const outputs = [{ data: { 'not a key': 'x' } }];
  const { policy, ref: failing } = await setUpIn(stack, family, `always-refused-${family.family}`, { outputs });
  const { ref: sound } = await setUpIn(stack, family, `healthy-${family.family}`, {});
  // A request is published on the retry lane once for each attempt that fails.
  const retries = await overhear(stack, requestsOf(failing, 'retry'), parseRequest);
  const runs = await overhearTransitions(stack, failing);
  const allReached = (count: number) => () =>
    new Set(retries.filter(({ failure }) => failure!.attempts === count).map(({ id }) => id)).size === triggers;
  await createAll(
    stack,
    numbered('trigger', triggers).map((name) => trigger(failing.name, name)),
  );
  await until('every trigger to fail', allReached(1), 120_000);

  const healthy = await overhearTransitions(stack, sound);
  await stack.kube.create(trigger(sound.name, 'a'));
  await untilPresent(stack, configMapRef(sound.name, 'a-out'));
  await untilDrained(stack, sound);
  expect(healthy.filter(({ state }) => !state.startsWith('Pending'))).toMatchObject([
    { state: 'Processing' },
    { state: 'Completed', outcome: 'done' },
  ]);
  expect(await stack.backlog(requestsOf(failing, 'retry'))).toBeGreaterThanOrEqual(triggers);

  await until(`${attempts} attempts of every trigger`, allReached(attempts), 600_000);
  const failures = new Map(retries.map(({ id, failure }) => [`${id} ${failure!.attempts}`, failure!]));
  expect(failures.size, 'no attempt is made twice').toBe(retries.length);
  const reruns = runs.filter((run) => run.state === 'Processing' && run.attempts);
  expect(reruns.length).toBeGreaterThanOrEqual(triggers * (attempts - 1));
  for (const { id, at, attempts: failed } of reruns) {
    const { dueAt, since } = failures.get(`${id} ${failed}`)!;
    const lastDue = failures.get(`${id} ${failed! - 1}`)?.dueAt ?? since;
    expect(Date.parse(at), `the run after attempt ${failed}`).toBeGreaterThanOrEqual(dueAt - 1);
    expect(dueAt - lastDue).toBeGreaterThanOrEqual(SHORTEST_SHARE * 5 * 2 ** (failed! - 1));
  }
  const entries = await failuresOf(stack, failing);
  expect(entries.filter(({ error }) => error.includes('not a key'))).toHaveLength(triggers);

  await remove(stack, policy);
  await untilDrained(stack, failing, 120_000);
  await eventually(async () => expect(await failuresOf(stack, failing)).toEqual([]));
}
