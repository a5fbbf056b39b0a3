import { expect } from 'vitest';
import { createAll, outputsOf, remove, untilPresent } from '../harness/cluster.ts';
import { FAMILIES, setUpIn } from '../harness/families.ts';
import { whilePaused } from '../harness/faults.ts';
import { CONFIG_MAP, configMapRef, namespace, numbered, trigger } from '../harness/objects.ts';
import { copyValue, setUpPolicy } from '../harness/policies.ts';
import { requestsOf, ticksPass, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { expectFailuresToStayApart } from '../scenarios/failing-crowd.ts';
import { expectUpdatesToMerge } from '../scenarios/merged-updates.ts';

// A worker that is paused past its Lease aborts its runs, and the repeats would be counted here as writes.
const test = testOnStack({ args: ['--empty', '--reconcile-period', '200ms'], env: { REEVE_LEASE_DURATION: '60s' } });

const RANDOM = { classic: "{{ random('[a-z]{12}') }}", cel: "(( random('[a-z]{12}') ))" };

test.for(FAMILIES)('failing $family triggers back off, and hold up no healthy one', (family, { stack }) =>
  expectFailuresToStayApart(stack, family, 40, 10),
);

test.for(FAMILIES)(
  'each of three updates while the workers are stopped leaves its own $family record',
  async (family, { stack }) => {
    const name = `records-${family.family}`;
    const outputs = [{ name: `record-${RANDOM[family.family]}`, data: { value: family.field('data.value') } }];
    const { ref } = await setUpIn(stack, family, name, { operations: ['UPDATE'], outputs });
    const created = await stack.kube.create(trigger(name, 'a'));

    await whilePaused(stack, 'worker', async () => {
      // The API server may review a patch twice, the first time on a stale object. An update names its version.
      let stored = created;
      for (const value of ['1', '2', '3']) stored = await stack.kube.update({ ...stored, data: { value } });
    });
    await untilDrained(stack, ref);
    expect((await outputsOf(stack, name, CONFIG_MAP)).map(({ data }) => data.value).sort()).toEqual(['1', '2', '3']);
  },
);

test("a trigger's creation decides a shared output, also when it merges with a tick", async ({ stack }) => {
  const name = 'merged-creation';
  const policy = await setUpPolicy(stack, name, [copyValue({ synchronize: true, name: 'shared' })]);
  await stack.kube.create(trigger(name, 'a', 'from a'));
  await untilPresent(stack, configMapRef(name, 'shared'));
  // A tick may have made the output, and a creation that ran after b's would take it back.
  await until("a's creation to be done", async () => !(await stack.backlog(requestsOf(name, 'live'))));

  await whilePaused(stack, 'worker', async () => {
    await stack.kube.create(trigger(name, 'b', 'from b'));
    await until('a tick for each trigger', async () => (await stack.backlog(requestsOf(name, 'bulk'))) === 2);
  });
  await untilPresent(stack, configMapRef(name, 'shared'), { data: { value: 'from b' } });
  await remove(stack, policy);
});

test.for(FAMILIES)(
  '20 ticks over 200 $family triggers leave 200 messages while the workers are stopped',
  async (family, { stack }) => {
    const name = `pile-up-${family.family}`;
    await stack.kube.create(namespace(name));
    await createAll(
      stack,
      numbered('trigger', 200).map((each) => trigger(name, each)),
    );

    const policy = await whilePaused(stack, 'worker', async () => {
      const { policy: applied, ref } = await setUpIn(stack, family, name, { existing: true });
      await until('the first pass', async () => (await stack.backlog(requestsOf(ref))) >= 200);
      await ticksPass(stack, 20);
      expect(await stack.backlog(requestsOf(ref))).toBe(200);
      return applied;
    });
    await until('every output', async () => (await outputsOf(stack, name, CONFIG_MAP)).length === 200, 60_000);
    await remove(stack, policy);
  },
);

test.for(FAMILIES)(
  '$family triggers that are updated ten times while the workers are stopped take one write each',
  (family, { stack }) => expectUpdatesToMerge(stack, family, 30),
);
