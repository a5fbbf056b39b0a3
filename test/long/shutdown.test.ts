import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import path from 'node:path';
import { natsPermissions } from '@reeve/install';
import { LEASE } from '@reeve/kube';
import { describe, expect } from 'vitest';
import { createAll, eventually, namesOf, remove } from '../harness/cluster.ts';
import { whileNatsIsDown, whileNatsIsFrozen } from '../harness/faults.ts';
import { trigger } from '../harness/objects.ts';
import { runOwnService, silentServer, unusedPort } from '../harness/own-service.ts';
import { copyValue, setUpPolicy } from '../harness/policies.ts';
import { completed, overhearTransitions } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { callWebhook, creationReview } from '../harness/webhook-client.ts';

const SERVICES = ['admission', 'worker', 'reconciler', 'reports', 'cleanup', 'constraints'];
const [HEALTHY, FAILING] = ['healthy', 'failing'];

const leases = ({ kube }) => kube.list({ ...LEASE, namespace: 'reeve' });
/** Those of leaders and workers. A shard's is free as soon as its holder's is gone. */
const renewedLeases = async (stack) => namesOf((await leases(stack)).filter(({ spec }) => spec.leaseDurationSeconds));

// The stack's own services set up some work and then stand aside, so that those of the tests hold every Lease.
const test = testOnStack({ args: ['--empty', '--workers', '0'] }, async (stack) => {
  // No webhook sees this kind, so writing it does not wait for the one that is paused.
  const output = { kind: 'LimitRange', data: { spec: { limits: [] } } };
  await Promise.all([
    setUpPolicy(stack, HEALTHY, [copyValue({ ...output, synchronize: true })]),
    setUpPolicy(stack, FAILING, [copyValue({ ...output, namespace: 'missing' })]),
  ]);
  await createAll(stack, [trigger(HEALTHY, 'a'), trigger(FAILING, 'a')]);
  for (const name of ['admission', 'reconciler', 'reports', 'cleanup', 'constraints']) stack.signal(name, 'SIGSTOP');
  for (const lease of await leases(stack)) await remove(stack, lease);
});

async function start({ stack, onTestFinished }, name, env) {
  const service = await runOwnService(stack, name, { REEVE_RECONCILE_PERIOD: '200ms', ...env });
  onTestFinished(() => service.stop('SIGKILL'));
  return service;
}

/** Leaves a connection open, and with NATS away, a request in the outbox. */
async function admit(stack, { webhook: origin }) {
  const object = trigger(HEALTHY, 'a');
  const { metadata } = await stack.kube.get({ ...object, ...object.metadata });
  const { text } = await callWebhook(stack, { origin, body: creationReview({ ...object, metadata }) });
  return JSON.parse(text).response;
}

/** Resolves once the processes between them hold every Lease, tick, run requests and admit. */
async function startAtWork(context, names) {
  const { stack } = context;
  const transitions = await overhearTransitions(stack, HEALTHY);
  const services = await Promise.all(names.map((name) => start(context, name)));
  // Admission holds two: the leadership, and its own as a replica.
  await eventually(async () => expect(await renewedLeases(stack)).toHaveLength(SERVICES.length + 1));
  await until('a tick to be run', () => completed(transitions).some(({ cause }) => cause === 'tick'));
  expect(await admit(stack, services[0])).toMatchObject({ allowed: true });
  // As the API server does, when it dials more connections than it turns out to need.
  for (const origin of [services[0].webhook, ...services.map(({ http }) => http)]) {
    const spare = connect(Number(new URL(origin).port), '127.0.0.1').on('error', () => undefined);
    await once(spare, 'connect');
  }
  return services;
}

/** A process whose timers or sockets keep it alive gives up with code 1. */
async function expectCleanExit(service) {
  expect(await service.stop('SIGTERM'), service.output()).toEqual({ code: 0, signal: null });
  const last = JSON.parse(service.output().trim().split('\n').at(-1));
  expect(last).toMatchObject({ msg: 'stopped' });
}

describe.for([
  ['each service', SERVICES],
  ['reeve run all', ['all']],
])('after SIGTERM, %s exits by itself', ([, names]) => {
  async function expectCleanExits(stack, services) {
    await Promise.all(services.map(expectCleanExit));
    expect(await renewedLeases(stack), 'Leases that were not given up').toEqual([]);
  }

  test('while at work', async ({ stack, onTestFinished }) => {
    await expectCleanExits(stack, await startAtWork({ stack, onTestFinished }, names));
  });

  test.for([
    ['frozen', whileNatsIsFrozen],
    ['dead', whileNatsIsDown],
  ])('while NATS is %s', async ([, during], { stack, onTestFinished }) => {
    const services = await startAtWork({ stack, onTestFinished }, names);
    await during(stack, async () => {
      expect(await admit(stack, services[0])).toMatchObject({ warnings: [expect.stringContaining('is delayed')] });
      await expectCleanExits(stack, services);
    });
  });
});

describe.concurrent.for([...SERVICES, 'all'])('after SIGTERM during start-up, reeve run %s exits by itself', (name) => {
  const untilWaitingFor = (service, what) =>
    until(what, async () => (await (await fetch(`${service.http}/readyz`)).text()).includes(what));

  test('when neither the API server nor NATS answers', async ({ stack, onTestFinished }) => {
    const { server, port } = await silentServer();
    onTestFinished(() => void server.close());
    const kubeconfig = path.join(stack.stateDir, `silent-${name}.kubeconfig`);
    const original = await readFile(stack.file.kubeconfig, 'utf8');
    await writeFile(kubeconfig, original.replace(stack.file.apiServer.url, `https://127.0.0.1:${port}`));
    const env = { REEVE_KUBECONFIG: kubeconfig, REEVE_NATS_URL: `nats://user:password@127.0.0.1:${port}` };
    const service = await start({ stack, onTestFinished }, name, env);
    await untilWaitingFor(service, 'policies');
    await expectCleanExit(service);
  });

  test.runIf(name in natsPermissions)('when NATS is absent', async ({ stack, onTestFinished }) => {
    const env = { REEVE_NATS_URL: `nats://user:password@127.0.0.1:${await unusedPort()}` };
    const service = await start({ stack, onTestFinished }, name, env);
    await until('a refused connection', () => service.output().includes('cannot connect to NATS'));
    await expectCleanExit(service);
  });
});
