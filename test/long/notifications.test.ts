import { holderOf, leaseRef } from '@reeve/kube';
import { afterAll, expect } from 'vitest';
import { createAll, eventually, remove, untilAbsent } from '../harness/cluster.ts';
import { deployment, eventsIn, networkPolicy, quota, reportRef, startReceiver } from '../harness/notifications.ts';
import { namespace, NAMESPACE, numbered } from '../harness/objects.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { inParallel, until } from '../harness/until.ts';

let hold: (request) => Promise<void> | undefined = () => undefined;
const receiver = await startReceiver(async (request) => (await hold(request), 200));
afterAll(() => receiver.close());

const test = testOnStack({
  args: ['--empty', '--workers', '0', '--replicas', '2'],
  env: {
    REEVE_WEBHOOK_URL: `${receiver.url}/hook`,
    REEVE_CONSTRAINT_REPORTS_PER_SECOND: '4',
    REEVE_REPORT_DEBOUNCE: '1s',
  },
});

const HOMES = numbered('team', 20);

async function leaderOf(stack) {
  const holder = holderOf(await stack.kube.get(leaseRef('reeve', 'reeve-constraints-leader')));
  return stack.processes('constraints').find(({ name }) => holder && stack.log(name).includes(holder));
}

const reportsOf = (stack) => Promise.all(HOMES.map((home) => stack.kube.get(reportRef(home))));
const toldOf = (name) =>
  HOMES.map((home) => receiver.payloads(home).filter(({ workloadName }) => workloadName === name).length);
const eventsOf = (stack, name) =>
  Promise.all(
    HOMES.map(
      async (home) => (await eventsIn(stack, home)).filter(({ involvedObject }) => involvedObject.name === name).length,
    ),
  );
const ONCE_EACH = HOMES.map(() => 1);

/** Holds the answers to a workload's notifications from the fifth on. `held` resolves when every worker waits for one. */
function holdAnswers(name) {
  let [seen, release] = [0, () => {}];
  const released = new Promise<void>((resolve) => (release = resolve));
  hold = ({ body }) => (body.data.workloadName === name && ++seen > 4 ? released : undefined);
  return { release, held: () => until('three requests to be held', () => seen >= 7) };
}

test('killing the leader sends no notification twice and loses no report', async ({ stack }) => {
  await createAll(
    stack,
    [...HOMES, 'still'].map((home) => namespace(home)),
  );
  await createAll(
    stack,
    [...HOMES, 'still'].map((home) => quota(home, 'none', { pods: '0' })),
  );
  const counts = async () =>
    (await reportsOf(stack)).map(
      (report) => report?.status.criticalCount + report?.status.warningCount + report?.status.infoCount,
    );
  await eventually(async () => expect(await counts()).toEqual(ONCE_EACH));
  const still = await until('a settled report', async () => {
    const report = await stack.kube.get(reportRef('still'));
    return report?.status.machineReadable.constraints[0].severity === 'Critical' && report;
  });

  const { held, release } = holdAnswers('web');
  await createAll(
    stack,
    HOMES.map((home) => deployment(home, 'web')),
  );
  await held();
  await createAll(
    stack,
    HOMES.map((home) => networkPolicy(home, 'wall')),
  );
  const leader = await until('the leader', () => leaderOf(stack));
  process.kill(leader.pid, 'SIGKILL');
  release();
  // The kill has to leave work of both sorts undone, for the test to show anything.
  expect(toldOf('web')).toContain(0);
  expect(await counts()).toContain(1);

  await eventually(async () => expect(await counts()).toEqual(HOMES.map(() => 2)));
  await eventually(() => expect(toldOf('web')).not.toContain(0));
  // The new leader has by then been through every Event that the old one saw.
  await createAll(
    stack,
    HOMES.map((home) => deployment(home, 'later')),
  );
  await eventually(() => expect(toldOf('later')).toEqual(ONCE_EACH));
  expect(toldOf('web')).toEqual(ONCE_EACH);
  expect(await eventsOf(stack, 'web')).toEqual(ONCE_EACH);
  const walls = () =>
    HOMES.map(
      (home) =>
        receiver.payloads(home, 'reeve.constraint.change').filter(({ sourceName }) => sourceName === 'wall').length,
    );
  await eventually(() => expect(walls()).toEqual(ONCE_EACH));
  expect((await stack.kube.get(reportRef('still'))).metadata.resourceVersion).toBe(still.metadata.resourceVersion);
});

test('a leader that is asked to stop first delivers what it has queued', async ({ stack }) => {
  const { held, release } = holdAnswers('api');
  await createAll(
    stack,
    HOMES.map((home) => deployment(home, 'api')),
  );
  await held();
  await eventually(async () => expect(await eventsOf(stack, 'api')).toEqual(ONCE_EACH));
  const leader = await until('the leader', () => leaderOf(stack));
  const stops = () => stack.log(leader.name).split('"msg":"stopped"').length;
  const before = stops();
  process.kill(leader.pid, 'SIGTERM');
  await until('it to be stopping', async () => (await fetch(`${leader.http}/readyz`)).status === 503);
  release();
  await until('it to stop', () => stops() > before);
  expect(toldOf('api')).toEqual(ONCE_EACH);
});

test('deleting a namespace is no error, and no news', async ({ stack }) => {
  const doomed = HOMES.slice(0, 3);
  await inParallel(doomed.length, 3, (index) => remove(stack, namespace(doomed[index])));
  for (const name of doomed) await untilAbsent(stack, { ...NAMESPACE, name });
  await stack.kube.create(networkPolicy('still', 'marker'));
  await until('a later change', () =>
    receiver.payloads('still', 'reeve.constraint.change').some(({ sourceName }) => sourceName === 'marker'),
  );
  expect(receiver.requests.filter(({ body }) => body.data.occasion === 'Removed')).toEqual([]);
  for (const { name } of stack.processes('constraints'))
    expect(stack.log(name)).not.toMatch(/could not (write|notify|trace|tell)/);
});
