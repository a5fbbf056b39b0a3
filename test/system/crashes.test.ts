import { refOf } from '@reeve/api';
import { holderOf, LEASE } from '@reeve/kube';
import { expect } from 'vitest';
import { createAll, eventually, namesOf, outputsOf, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { restart, whilePaused } from '../harness/faults.ts';
import { CONFIG_MAP, configMapRef, numbered, trigger } from '../harness/objects.ts';
import { startOtherWebhook } from '../harness/other-webhook.ts';
import { copyValue, setUpPolicy, TRIGGER_NAME } from '../harness/policies.ts';
import { overhearTransitions, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { inParallel, until } from '../harness/until.ts';

// No tick covers a one-off rule, so a request that is lost shows as an output that is missing.
const test = testOnStack({ env: { REEVE_CONFIRM_TIMEOUT: '8s' } });

const shardLeases = ({ kube }) =>
  kube.list({ ...LEASE, namespace: 'reeve', selector: { matchLabels: { 'reeve.io/lease': 'shard' } } });
const shardsOf = async (stack, identity) => (await shardLeases(stack)).filter((lease) => holderOf(lease) === identity);
const identityOf = (stack, worker) => [...stack.log(worker).matchAll(/"identity":"(.*?)"/g)].at(-1)[1];
const outputNames = (names) => names.map((name) => `${name}-out`).sort();

async function untilShardsAreShared(stack) {
  await eventually(async () => {
    for (const { name } of stack.processes('worker'))
      expect(await shardsOf(stack, identityOf(stack, name))).toHaveLength(8);
  });
}

test('a worker killed amid 1,000 triggers loses none, and its shards move within 15 s', async ({ stack, annotate }) => {
  const name = 'worker-killed';
  await setUpPolicy(stack, name, [copyValue()]);
  const names = numbered('trigger', 1_000);
  const victim = identityOf(stack, 'worker-0');
  const orphaned = namesOf(await shardsOf(stack, victim));
  expect(orphaned).toHaveLength(8);

  async function killAndTime() {
    const killedAt = Date.now();
    await restart(stack, 'worker-0', 'SIGKILL');
    // A shard can change hands twice, as the restarted worker joins and the dead one expires, and is free in between.
    const moved = await until(
      'the shards to move',
      async () => {
        const leases = (await shardLeases(stack)).filter(({ metadata }) => orphaned.includes(metadata.name));
        return leases.every((lease) => ![victim, undefined].includes(holderOf(lease))) && leases;
      },
      60_000,
    );
    expect(moved).toHaveLength(orphaned.length);
    return Math.max(...moved.map(({ spec }) => Date.parse(spec.renewTime))) - killedAt;
  }
  const creating = createAll(
    stack,
    names.map((each) => trigger(name, each)),
  );
  await until(
    'the work to be under way',
    async () => (await stack.metric('worker-0', 'background_writes_total')) >= 150,
    90_000,
  );
  const [movedAfterMs] = await Promise.all([killAndTime(), creating]);

  await untilDrained(stack, name, 120_000);
  expect(namesOf(await outputsOf(stack, name, CONFIG_MAP))).toEqual(outputNames(names));
  await annotate(`the shards moved after ${movedAfterMs} ms`);
  expect(movedAfterMs).toBeLessThan(15_000);
});

test('a worker paused past its Lease writes nothing more, and rejoins', async ({ stack, onTestFinished }) => {
  const name = 'worker-paused';
  await untilShardsAreShared(stack);
  await setUpPolicy(stack, name, [copyValue({ name: `${TRIGGER_NAME}-gate` }), copyValue()]);
  // The first write of one run is held up, so that the pause comes with its second write already planned.
  let openGate;
  const holdFirst = ({ name }) => name !== 'held-gate' || !!openGate || new Promise((resolve) => (openGate = resolve));
  onTestFinished(await startOtherWebhook(stack, name, holdFirst));
  const transitions = await overhearTransitions(stack, name);
  await stack.kube.create(trigger(name, 'held'));
  const { worker: identity } = await until('the write', () => openGate && transitions[0]);
  const { name: sleeper } = stack.processes('worker').find((each) => identityOf(stack, each.name) === identity);
  const names = numbered('trigger', 20);

  await whilePaused(stack, sleeper, async () => {
    openGate(true);
    // Its pulls are still open, so some of these wait in its socket.
    await createAll(
      stack,
      names.map((each) => trigger(name, each)),
    );
    await untilDrained(stack, name);
    // These triggers do not fall in every shard, so some of its shards may have yet to move.
    await eventually(async () => expect(await shardsOf(stack, identity)).toEqual([]));
    const outputs = await outputsOf(stack, name, CONFIG_MAP);
    expect(outputs).toHaveLength(2 * (names.length + 1));
    await Promise.all(outputs.map((output) => remove(stack, output)));
  });

  await until('a new identity', () => identityOf(stack, sleeper) !== identity);
  await untilShardsAreShared(stack);
  expect(await outputsOf(stack, name, CONFIG_MAP)).toEqual([]);

  const later = numbered('later', 20);
  await createAll(
    stack,
    later.map((each) => trigger(name, each)),
  );
  await untilDrained(stack, name);
  expect(await outputsOf(stack, name, CONFIG_MAP)).toHaveLength(2 * later.length);
  expect(transitions.map(({ worker }) => worker)).toContain(identityOf(stack, sleeper));
});

test('what is deleted while the reconciler is dead is dealt with by its successor', async ({ stack }) => {
  const [kept, doomed] = ['reconciler-killed', 'policy-deleted'];
  await setUpPolicy(stack, kept, [copyValue({ synchronize: true })]);
  const policy = await setUpPolicy(stack, doomed, [copyValue({ synchronize: true })]);
  const triggers = [trigger(kept, 'going'), trigger(kept, 'robbed'), trigger(kept, 'bystander'), trigger(doomed, 'a')];
  await createAll(stack, triggers);
  const [going, robbed, bystander, abandoned] = await Promise.all(
    triggers.map(({ metadata }) => untilPresent(stack, configMapRef(metadata.namespace, `${metadata.name}-out`))),
  );
  await untilDrained(stack, kept);

  // Paused first, so that it has no moment in which to see any of this.
  stack.signal('reconciler', 'SIGSTOP');
  await Promise.all([triggers[0], policy, robbed].map((object) => remove(stack, object)));
  await restart(stack, 'reconciler', 'SIGKILL');

  await untilAbsent(stack, refOf(going));
  await untilAbsent(stack, refOf(abandoned));
  await untilPresent(stack, refOf(robbed), { data: robbed.data });
  await eventually(async () => expect(await stack.backlog()).toBe(0));
  expect(await stack.kube.get(refOf(bystander))).toEqual(bystander);
});

test('admission killed just after it answers loses nothing that it admitted', async ({ stack }) => {
  const name = 'admission-killed';
  await setUpPolicy(stack, name, [copyValue()]);
  const admitted = [];
  let restarting;

  await inParallel(60, 8, async (index) => {
    if (restarting) return;
    const created = await stack.kube.create(trigger(name, `trigger-${index}`)).catch((error) => {
      expect(error.message).toContain('failed calling webhook');
    });
    if (created && admitted.push(created.metadata.name) === 30) restarting = restart(stack, 'admission', 'SIGKILL');
  });
  await restarting;

  await untilDrained(stack, name);
  expect(admitted.length).toBeGreaterThanOrEqual(30);
  expect(namesOf(await outputsOf(stack, name, CONFIG_MAP))).toEqual(outputNames(admitted));
});
