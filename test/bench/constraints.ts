import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, get, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConstraintRecord } from '@reeve/constraints';
import { constraintApis, idleDeployment, networkPolicy } from '../harness/constraints.ts';
import { namespace, numbered } from '../harness/objects.ts';
import { clusterPolicy } from '../harness/policies.ts';
import { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { postAll } from './bare-client.ts';
import { usageOf } from './usage.ts';
import { spread, type BenchOptions } from './workload.ts';

const NAMESPACES = numbered('team', 1_000);
/** Two directions of a NetworkPolicy, a quota, a LimitRange and a Pod Security label. */
const IN_EACH = 5;
const CLUSTER_RULES = 20;
const TOTAL = NAMESPACES.length * IN_EACH + CLUSTER_RULES;
const QUERIES = 3_000;
const PATIENCE_MS = 600_000;
/** Of CPU in a second: below this, a process is only renewing Leases and watches. */
const QUIET_SECONDS = 0.05;

const parity = (index: number): string => (index % 2 === 0 ? 'even' : 'odd');

async function populate({ file, kube }: Stack): Promise<void> {
  const labels = (index: number) => ({ parity: parity(index), 'pod-security.kubernetes.io/audit': 'baseline' });
  await postAll(
    file.apiServer,
    NAMESPACES.map((name, index) => ({ path: '/api/v1/namespaces', body: namespace(name, labels(index)) })),
  );
  const posts = NAMESPACES.flatMap((home) => {
    const core = (kind: string, spec: object) => ({
      path: `/api/v1/namespaces/${home}/${kind.toLowerCase()}s`,
      body: { apiVersion: 'v1', kind, metadata: { name: 'bounds' }, spec },
    });
    const selected = { podSelector: { matchLabels: { app: 'web' } }, policyTypes: ['Ingress', 'Egress'] };
    return [
      { path: `/apis/apps/v1/namespaces/${home}/deployments`, body: idleDeployment(home, 'web') },
      {
        path: `/apis/networking.k8s.io/v1/namespaces/${home}/networkpolicies`,
        body: networkPolicy(home, 'web', selected),
      },
      core('ResourceQuota', { hard: { 'requests.cpu': '4', pods: '20' } }),
      core('LimitRange', { limits: [{ type: 'Container', max: { memory: '1Gi' } }] }),
    ];
  });
  await postAll(file.apiServer, posts);
  const rules = Array.from({ length: CLUSTER_RULES }, (_, index) => ({
    match: { any: [{ resources: { kinds: ['Pod'], namespaceSelector: { matchLabels: { parity: parity(index) } } } }] },
    validate: { failureAction: 'Enforce', pattern: { metadata: { labels: { [`label-${index}`]: '?*' } } } },
  }));
  await kube.create(clusterPolicy('labels', rules, { background: false }));
}

/** The first reports are written by then. */
async function untilQuiet(pid: number): Promise<void> {
  const isQuiet = async () => {
    const before = usageOf(pid).cpuSeconds;
    await sleep(3_000);
    return usageOf(pid).cpuSeconds - before < 3 * QUIET_SECONDS;
  };
  await until('the service to be idle', isQuiet, PATIENCE_MS);
}

/** Milliseconds for each query, sorted: one at a time on one connection, from sending to the parsed answer. */
async function timeQueries(stack: Stack): Promise<number[]> {
  const agent = new Agent({ keepAlive: true });
  const headers = { authorization: `Bearer ${stack.file.apiServer.token}` };
  const times: number[] = [];
  for (let index = 0; index < QUERIES; index++) {
    const home = NAMESPACES[index % NAMESPACES.length]!;
    const sentAt = performance.now();
    const request = get(`${constraintApis(stack)[0]}/api/v1/constraints?namespace=${home}`, { agent, headers });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const { constraints } = (await json(response)) as { constraints: ConstraintRecord[] };
    times.push(performance.now() - sentAt);
    assert.equal(constraints.length, IN_EACH + CLUSTER_RULES / 2, home);
    assert.ok(constraints.every(({ affectedWorkloads }) => affectedWorkloads[0]?.name === 'web'));
  }
  agent.destroy();
  return times.sort((a, b) => a - b);
}

async function measure(stack: Stack) {
  const pidOf = () => stack.processes('constraints')[0]!.pid;
  const isComplete = async () => (await stack.metric('constraints', 'constraints_total')) === TOTAL;
  await untilQuiet(pidOf());
  const idle = usageOf(pidOf());
  await populate(stack);
  await until('every constraint to be indexed', isComplete, PATIENCE_MS);
  await untilQuiet(pidOf());
  const filled = usageOf(pidOf());
  const times = await timeQueries(stack);
  const { peakMib, cpuSeconds: afterQueries } = usageOf(pidOf());
  const queryCpuMs = ((afterQueries - filled.cpuSeconds) * 1000) / QUERIES;

  const killed = pidOf();
  stack.signal('constraints', 'SIGKILL');
  await until('a new process', () => pidOf() !== killed);
  const startedAt = performance.now();
  await until('the index to be rebuilt', isComplete, PATIENCE_MS);
  const rebuildSeconds = (performance.now() - startedAt) / 1000;
  const at = (share: number) => times[Math.floor(times.length * share)]!;
  const cpuSeconds = filled.cpuSeconds - idle.cpuSeconds;
  return { idleMib: idle.residentMib, peakMib, cpuSeconds, p50: at(0.5), p99: at(0.99), queryCpuMs, rebuildSeconds };
}

/** The constraints service with a full index, asked over HTTP. Each answer is checked. */
export async function benchConstraints({ runs }: BenchOptions): Promise<void> {
  console.log(`${TOTAL} constraints over ${NAMESPACES.length} namespaces, with a Deployment in each`);
  const results: Awaited<ReturnType<typeof measure>>[] = [];
  while (results.length < runs) {
    const stack = await Stack.start();
    results.push(await measure(stack).finally(() => stack.stop()));
  }
  const of = (figure: keyof (typeof results)[number], digits: number) =>
    spread(
      results.map((each) => each[figure]),
      digits,
    );
  console.log(
    `  A namespace's query: p50 ${of('p50', 2)} ms, p99 ${of('p99', 2)} ms, ${of('queryCpuMs', 2)} ms of CPU`,
  );
  console.log(`  Memory: ${of('idleMib', 0)} MiB when empty, at most ${of('peakMib', 0)} MiB`);
  console.log(`  Following the objects' creation, reports included: ${of('cpuSeconds', 1)} CPU seconds`);
  console.log(`  From a new process to a full index: ${of('rebuildSeconds', 1)} s`);
}
