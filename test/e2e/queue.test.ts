import { expect } from 'vitest';
import { createAll, outputsOf, patch, remove, untilPresent } from '../harness/cluster.ts';
import { whilePaused } from '../harness/faults.ts';
import { CONFIG_MAP, configMapRef, namespace, numbered, trigger } from '../harness/objects.ts';
import { copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
import { requestsOf, ticksPass, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { expectFailuresToStayApart } from '../scenarios/failing-crowd.ts';
import { expectUpdatesToMerge } from '../scenarios/merged-updates.ts';

const test = testOnStack({ args: ['--empty', '--reconcile-period', '200ms'] });

test('failing triggers back off, and hold up no healthy one', ({ stack }) => expectFailuresToStayApart(stack, 40, 10));

test('each of three updates while the workers are stopped leaves its own record', async ({ stack }) => {
  const name = 'records';
  const rule = copyValue({ name: "record-{{ random('[a-z]{12}') }}" });
  await setUpPolicy(stack, name, [{ ...rule, match: labelledFor(name, 'ConfigMap', ['UPDATE']) }]);
  const created = await stack.kube.create(trigger(name, 'a'));

  await whilePaused(stack, 'worker', async () => {
    for (const value of ['1', '2', '3']) await patch(stack, created, { data: { value } });
  });
  await untilDrained(stack, name);
  expect((await outputsOf(stack, name, CONFIG_MAP)).map(({ data }) => data.value).sort()).toEqual(['1', '2', '3']);
});

test("a trigger's creation decides a shared output, also when it merges with a tick", async ({ stack }) => {
  const name = 'merged-creation';
  const policy = await setUpPolicy(stack, name, [copyValue({ synchronize: true, name: 'shared' })]);
  await stack.kube.create(trigger(name, 'a', 'from a'));
  await untilPresent(stack, configMapRef(name, 'shared'));

  await whilePaused(stack, 'worker', async () => {
    await stack.kube.create(trigger(name, 'b', 'from b'));
    await until('a tick for each trigger', async () => (await stack.backlog(requestsOf(name, 'bulk'))) === 2);
  });
  await untilPresent(stack, configMapRef(name, 'shared'), { data: { value: 'from b' } });
  await remove(stack, policy);
});

test('20 ticks over 200 triggers leave 200 messages while the workers are stopped', async ({ stack }) => {
  const name = 'pile-up';
  await stack.kube.create(namespace(name));
  await createAll(
    stack,
    numbered('trigger', 200).map((each) => trigger(name, each)),
  );

  const policy = await whilePaused(stack, 'worker', async () => {
    const applied = await setUpPolicy(stack, name, [copyValue({ generateExisting: true })]);
    await until('the first pass', async () => (await stack.backlog(requestsOf(name))) >= 200);
    await ticksPass(stack, 20);
    expect(await stack.backlog(requestsOf(name))).toBe(200);
    return applied;
  });
  await until('every output', async () => (await outputsOf(stack, name, CONFIG_MAP)).length === 200, 60_000);
  await remove(stack, policy);
});

test('triggers that are updated ten times while the workers are stopped take one write each', ({ stack }) =>
  expectUpdatesToMerge(stack, 30));
