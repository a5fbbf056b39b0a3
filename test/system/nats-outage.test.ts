import { rm } from 'node:fs/promises';
import path from 'node:path';
import { refOf } from '@reeve/api';
import { expect } from 'vitest';
import {
  createForWarnings,
  eventually,
  namesOf,
  outputsOf,
  remove,
  untilAbsent,
  untilPresent,
} from '../harness/cluster.ts';
import { restart, untilReady, whileNatsIsDown, whileNatsIsFrozen } from '../harness/faults.ts';
import { CONFIG_MAP, configMap, configMapRef, trigger } from '../harness/objects.ts';
import { clusterPolicy, copyValue, setUpPolicy } from '../harness/policies.ts';
import { untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

/** Work that the next tick would select, and work that it would not, under each failurePolicy. */
const [RECOVERABLE, FAIL, IGNORE] = ['recoverable', 'one-off-fail', 'one-off-ignore'];

const test = testOnStack(
  { args: ['--empty', '--reconcile-period', '2s'], env: { REEVE_CONFIRM_TIMEOUT: '5s' } },
  (stack) =>
    Promise.all([
      setUpPolicy(stack, RECOVERABLE, [copyValue({ synchronize: true })], { failurePolicy: 'Fail' }),
      setUpPolicy(stack, FAIL, [copyValue()], { failurePolicy: 'Fail' }),
      setUpPolicy(stack, IGNORE, [copyValue()], { failurePolicy: 'Ignore' }),
    ]),
);

async function expectDelayed(stack, policy, name) {
  expect(await createForWarnings(stack, trigger(policy, name))).toEqual([
    expect.stringContaining(`the background work of policy ${policy} is delayed: NATS`),
  ]);
}

function expectRefused(stack, name) {
  const message = expect.stringMatching(/policy one-off-fail could not be stored: NATS.*Please retry$/);
  return expect(stack.kube.create(trigger(FAIL, name))).rejects.toMatchObject({ status: 503, message });
}

async function expectBackToNormal(stack, name) {
  await until('NATS', async () => stack.bus.connected && (await stack.metric('admission', 'nats_connected')));
  await untilReady(stack, 'worker');
  expect(await createForWarnings(stack, trigger(FAIL, name))).toEqual([]);
  await untilPresent(stack, configMapRef(FAIL, `${name}-out`));
}

test.for([
  ['frozen', whileNatsIsFrozen],
  ['dead', whileNatsIsDown],
])(
  'while NATS is %s, only work that could be lost under Fail is refused; all else follows later',
  async ([name, during], { stack }) => {
    await during(stack, async () => {
      await Promise.all([
        expectDelayed(stack, RECOVERABLE, name),
        expectDelayed(stack, IGNORE, name),
        expectRefused(stack, name),
      ]);
      expect(await createForWarnings(stack, configMap(FAIL, `${name}-unmatched`))).toEqual([]);
      expect(await createForWarnings(stack, trigger(FAIL, name), '?dryRun=All')).toEqual([]);
      expect(await stack.metric('admission', 'outbox_requests')).toBe(2);
    });

    for (const policy of [RECOVERABLE, IGNORE]) await untilPresent(stack, configMapRef(policy, `${name}-out`));
    await expectBackToNormal(stack, `after-${name}`);
    await untilDrained(stack, FAIL);
    expect(namesOf(await outputsOf(stack, FAIL, CONFIG_MAP))).not.toContain(`${name}-out`);
    // An output can come from a tick, or from a first attempt that NATS stored late, before the outbox has its answer.
    await eventually(async () => expect(await stack.metric('admission', 'outbox_requests')).toBe(0));
  },
);

test('admission restarts and enforces with NATS absent, and a tick recovers what its outbox held', async ({
  stack,
}) => {
  await whileNatsIsDown(stack, async () => {
    await expectDelayed(stack, RECOVERABLE, 'forgotten');
    await restart(stack, 'admission', 'SIGKILL');

    await expectRefused(stack, 'restarted');
    await expect(stack.kube.create(clusterPolicy('nameless', [copyValue({ name: '' })]))).rejects.toThrow(
      'name can not be empty',
    );
    expect(await stack.metric('admission', 'outbox_requests')).toBe(0);
  });

  await untilPresent(stack, configMapRef(RECOVERABLE, 'forgotten-out'));
  await expectBackToNormal(stack, 'after-restart');
});

test('when NATS returns with its storage destroyed, outputs are still repaired and cleaned up', async ({ stack }) => {
  const going = await stack.kube.create(trigger(RECOVERABLE, 'going'));
  await stack.kube.create(trigger(RECOVERABLE, 'robbed'));
  await stack.kube.create(trigger(RECOVERABLE, 'bystander'));
  const [robbed, bystander] = await Promise.all(
    ['robbed', 'bystander', 'going'].map((name) => untilPresent(stack, configMapRef(RECOVERABLE, `${name}-out`))),
  );

  await whileNatsIsDown(stack, async () => {
    await rm(path.join(stack.stateDir, 'reeve-data/nats'), { recursive: true });
    await Promise.all([remove(stack, going), remove(stack, robbed)]);
  });

  await untilAbsent(stack, configMapRef(RECOVERABLE, 'going-out'));
  await untilPresent(stack, refOf(robbed));
  await expectBackToNormal(stack, 'after-loss');
  expect(await stack.kube.get(refOf(bystander))).toEqual(bystander);
});
