import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Bus } from '@reeve/bus';
import { RequestInspector } from '@reeve/requests';
import { expect } from 'vitest';
import { eventually, patch, untilPresent } from '../harness/cluster.ts';
import { programs, reeve, run } from '../harness/commands.ts';
import { configMapRef, namespace, trigger } from '../harness/objects.ts';
import { parkRequest } from '../harness/parked-work.ts';
import { copyValue, setUpPolicy } from '../harness/policies.ts';
import { requestsOf, untilDrained } from '../harness/requests.ts';
import { ROOT, type Stack } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const read = (file: string) => readFileSync(path.join(ROOT, file), 'utf8');

let parked: string;
const test = testOnStack({ args: ['--empty', '--workers', '1', '--reconcile-period', '2s'] }, async (stack) => {
  parked = await parkRequest(stack, 'pull-secret', 'team-a');
});

async function readerUrl({ kube, file }: Stack): Promise<string> {
  const secret = await kube.get({ apiVersion: 'v1', kind: 'Secret', namespace: 'reeve', name: 'reeve-nats-reader' });
  const password = atob((secret!.data as { password: string }).password);
  return `nats://reader:${password}@${new URL(file.nats!.url).host}`;
}

const section = read('docs/operations.md').split('\n## NATS CLI recipes')[1]!.split('\n## ')[0]!;
const recipes = new Map(
  [...section.matchAll(/### (.*)\n[^]*?```sh\n([^]*?)```/g)].map(([, title, script]) => [title!, script!]),
);
const SUBJECT = /reeve\.ur\.\d+\.retry\.kpol\/pull-secret\.Namespace\/team-a\.CREATE/;
const EXPECTED: Record<string, RegExp[]> = {
  'The backlog': [/Messages: 1\n/, SUBJECT],
  "One policy's requests": [SUBJECT],
  "One request's body": [/"trigger":\{.*"name":"team-a"/],
  Failures: [/^kpol\/pull-secret\.Namespace\/team-a\./, /"state":"parked".*immutable/],
  Consumers: [/48 consumers/, /Filter Subject: reeve\.ur\.0\.live\.>/],
  'Live transitions': [/"state":"[\w.]+","policy":\{.*"name":"pull-secret"/],
  Ticks: [/^\{"tick":\d+/],
};

test('every documented recipe has an expectation', () => expect([...recipes.keys()]).toEqual(Object.keys(EXPECTED)));

test.for([...recipes])('the recipe "%s" works for the reader', async ([title, script], { stack }) => {
  const PATH = [path.dirname((await programs()).nats), process.env.PATH].join(path.delimiter);
  let ended = false;
  const running = run('bash', ['-ec', script], { env: { PATH, NATS_URL: await readerUrl(stack) } });
  void running.then(() => (ended = true));
  // A subscription hears only what happens after it began.
  if (title === 'Live transitions') {
    await until(
      'the recipe to hear enough',
      async () => ended || void (await new RequestInspector(stack.bus).retry(parked)),
    );
  }
  const ran = await running;
  expect(ran).toMatchObject({ code: 0, stderr: '' });
  for (const pattern of EXPECTED[title]!) expect(ran.stdout).toMatch(pattern);
});

test('reeve nats runs the CLI as the reader, and passes on its exit code', async ({ stack }) => {
  const nats = (...args: string[]) => reeve(stack.file.kubeconfig, 'nats', '--', ...args);
  expect((await nats('stream', 'subjects', 'REEVE_UR')).stdout).toMatch(SUBJECT);
  const purge = await nats('stream', 'purge', 'REEVE_UR', '--force', '--timeout', '500ms');
  expect(purge).toMatchObject({ code: 1, stderr: expect.stringContaining('Permissions Violation') });
});

test('the reader cannot publish, consume, acknowledge, purge or delete', async ({ stack, onTestFinished }) => {
  const bus = new Bus({ url: await readerUrl(stack), name: 'test', log: { info() {}, warn() {} } });
  onTestFinished(() => bus.close());
  await until('NATS', () => bus.connected);
  for (const subject of [
    'reeve.ur.0.live.a.b.sync',
    'reeve.ur.0.retry.a.b.sync',
    'reeve.transitions.a.b',
    'reeve.tick',
    '$KV.reeve-failures.a',
    '$JS.ACK.REEVE_UR.retry-0.1.1.1.1.0',
    '$JS.API.CONSUMER.MSG.NEXT.REEVE_UR.live-0',
    '$JS.API.CONSUMER.CREATE.REEVE_UR',
    '$JS.API.CONSUMER.DELETE.REEVE_UR.live-0',
    ...['PURGE', 'DELETE', 'UPDATE', 'MSG.DELETE'].flatMap((call) =>
      ['REEVE_UR', 'KV_reeve-failures'].map((stream) => `$JS.API.STREAM.${call}.${stream}`),
    ),
  ]) {
    await expect(bus.session().connection.request(subject), subject).rejects.toThrow('Permissions Violation');
  }
  expect(await stack.backlog(requestsOf('pull-secret'))).toBe(1);
});

test("a request's id leads from where it was published to its write, also when it is merged", async ({ stack }) => {
  const lines = (name: string, msg: string) =>
    stack
      .log(name)
      .split('\n')
      .filter((line) => line.includes('kpol/traced') && line.includes(`"msg":"${msg}"`))
      .map((line) => JSON.parse(line));
  const idsAtWrites = () => lines('worker-0', 'wrote').flatMap(({ id, merged = [] }) => [id, ...merged]);
  await setUpPolicy(stack, 'traced', [copyValue({ synchronize: true, namespace: 'late' })]);
  await stack.kube.create(trigger('traced', 'a'));
  await patch(stack, trigger('traced', 'a'), { data: { value: 'second' } });
  // Both fail for want of the namespace, and a tick, which is newer, then takes them over.
  await until('a merge of three', () => lines('worker-0', 'failed').some(({ merged }) => merged?.length >= 2));
  await stack.kube.create(namespace('late'));
  const output = await untilPresent(stack, configMapRef('late', 'a-out'), { data: { value: 'second' } });
  const admitted = lines('admission', 'published').map(({ id }) => id);
  expect(admitted).toHaveLength(2);
  await eventually(() => expect(idsAtWrites()).toEqual(expect.arrayContaining(admitted)));

  await untilDrained(stack, 'traced');
  await patch(stack, output, { data: { value: 'drifted' } });
  await eventually(() => {
    const repair = lines('worker-0', 'wrote').find(({ action }) => action === 'update');
    expect(lines('reconciler', 'published').flatMap(({ ids }) => ids)).toContain(repair.id);
  });
});

test('promtool accepts every service, and each metric of the dashboard and the alerts has a series', async ({
  stack,
}) => {
  await eventually(async () => {
    expect(await stack.metric('reconciler', 'backlog', { lane: 'retry' })).toBe(1);
    expect(await stack.metric('reconciler', 'oldest_request_age_seconds', { lane: 'retry' })).toBeGreaterThan(0);
    expect(await stack.metric('worker', 'update_requests', { state: 'parked' })).toBe(1);
    expect(await stack.metric('worker', 'update_request_retries_total')).toBeGreaterThan(0);
  });
  const services = stack.processes().filter(({ http }) => http);
  const pages = await Promise.all(services.map(async ({ http }) => (await fetch(`${http}/metrics`)).text()));
  const { promtool } = await programs();
  for (const input of pages)
    expect(await run(promtool, ['check', 'metrics'], { input })).toMatchObject({ code: 0, stderr: '' });

  const served = pages.join('\n');
  const named = new Set((read('deploy/alerts/reeve.yaml') + read('deploy/dashboards/reeve.json')).match(/reeve_\w+/g));
  expect(named.size).toBeGreaterThan(20);
  expect([...named].filter((name) => !new RegExp(`^${name}[{ ]`, 'm').test(served))).toEqual([]);
  const declared = [...served.matchAll(/^# TYPE (reeve_\w+)/gm)].map(([, name]) => name);
  expect(declared.filter((name) => !read('docs/metrics.md').includes(`\`${name}\``))).toEqual([]);
  const kyvernos = /^reeve_(admission_|policy_(results|execution|rule_info|changes)_).*/gm;
  expect(served.replace(kyvernos, '')).not.toMatch(/pull-secret|team-a/);
});

test('no service was refused anything by NATS', ({ stack }) => {
  const refusals = stack
    .log('nats-server')
    .split('\n')
    .filter((line) => line.includes('Violation'));
  expect(refusals.filter((line) => !/\breader\b/.test(line))).toEqual([]);
});
