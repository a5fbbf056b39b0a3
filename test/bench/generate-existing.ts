import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '@reeve/api';
import { sumOf } from '../harness/metrics.ts';
import { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { postAll } from './bare-client.ts';
import { usageOf } from './usage.ts';

const NETWORK_POLICY = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
const SPEC = { podSelector: {}, policyTypes: ['Ingress', 'Egress'] };
const LONG_MS = 900_000;

const CHANGED_SPEC = { ...SPEC, policyTypes: ['Ingress'] };

const policyWith = (spec: typeof SPEC) => ({
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name: 'default-deny' },
  spec: {
    rules: [
      {
        name: 'deny',
        match: { any: [{ resources: { kinds: ['Namespace'], names: ['bench-*'] } }] },
        generate: {
          ...NETWORK_POLICY,
          generateExisting: true,
          synchronize: true,
          name: 'default-deny',
          namespace: '{{ request.object.metadata.name }}',
          data: { spec },
        },
      },
    ],
  },
});

export interface Figures {
  bareRate: number;
  rate: number;
  ratio: number;
  /** Outputs a second, after one value of the policy is changed. */
  changeRate: number;
  writesEach: number;
  readsEach: number;
  processes: Record<string, { idleMib: number; peakMib: number; cpuSeconds: number }>;
}

/** The API server's own count, so that no request of Reeve's can go unseen. */
async function requestCounts(stack: Stack): Promise<{ writes: number; reads: number }> {
  const response = await stack.kube.transport.stream({ method: 'GET', path: '/metrics', accept: 'text/plain' });
  const text = (await response.setEncoding('utf8').toArray()).join('');
  const count = (resource: string, verbs: string[]) =>
    verbs.reduce((sum, verb) => sum + sumOf(text, 'apiserver_request_total', { resource, verb }), 0);
  return {
    writes: count('networkpolicies', ['POST', 'PUT', 'PATCH', 'APPLY', 'DELETE']),
    reads: count('networkpolicies', ['GET']) + count('namespaces', ['GET']),
  };
}

/** The controller manager gives each namespace a ServiceAccount and a ConfigMap, which must not compete with what is timed. */
async function controlPlaneIsQuiet(stack: Stack): Promise<boolean> {
  const cpu = () => stack.processes('kube-').reduce((sum, { pid }) => sum + usageOf(pid).cpuSeconds, 0);
  const before = cpu();
  await sleep(1_000);
  return cpu() - before < 0.15;
}

const resultsOf = async (stack: Stack) => (await stack.bus.session().manager.streams.info('KV_reeve-results')).state;
const outputsOf = (stack: Stack) => stack.kube.list({ ...NETWORK_POLICY, name: 'default-deny' });

/** Changes one value of the policy, and resolves with the seconds until every output has followed, in place. */
async function changeOneValue(stack: Stack, before: KubeObject[]): Promise<number> {
  const { last_seq: stored } = await resultsOf(stack);
  const startedAt = performance.now();
  await stack.kube.apply(policyWith(CHANGED_SPEC), 'bench');
  const done = async () => (await resultsOf(stack)).last_seq >= stored + before.length && (await stack.backlog()) === 0;
  await until('every output to change', done, LONG_MS);
  const seconds = (performance.now() - startedAt) / 1000;
  assert.deepEqual(
    (await outputsOf(stack)).map(({ metadata, spec }) => [metadata.uid, spec]),
    before.map(({ metadata }) => [metadata.uid, CHANGED_SPEC]),
  );
  return seconds;
}

/** One synchronised NetworkPolicy for each existing namespace, timed from the policy's creation to the last output's. */
export async function generateExisting(count: number): Promise<Figures> {
  const stack = await Stack.start();
  try {
    const { apiServer } = stack.file;
    const names = Array.from({ length: count }, (_, index) => `bench-${index}`);
    await postAll(
      apiServer,
      names.map((name) => ({ path: '/api/v1/namespaces', body: { metadata: { name } } })),
    );
    await until('a quiet control plane', () => controlPlaneIsQuiet(stack), LONG_MS);

    const bare = names.map((name) => ({
      path: `/apis/networking.k8s.io/v1/namespaces/${name}/networkpolicies`,
      body: { metadata: { name: 'bare' }, spec: SPEC },
    }));
    const bareSeconds = await postAll(apiServer, bare);
    await until('a quiet control plane', () => controlPlaneIsQuiet(stack), LONG_MS);

    const requestsBefore = await requestCounts(stack);
    const before = stack.processes().map((each) => ({ ...each, idle: usageOf(each.pid) }));
    const startedAt = performance.now();
    await stack.kube.apply(policyWith(SPEC), 'bench');
    // Each result is stored just after its output, and counting those costs the control plane nothing.
    const done = async () => (await resultsOf(stack)).messages >= count;
    await until('every output', done, LONG_MS);
    const seconds = (performance.now() - startedAt) / 1000;
    const cpu = before.map(({ pid, idle }) => usageOf(pid).cpuSeconds - idle.cpuSeconds);

    await until('an empty stream', async () => (await stack.backlog()) === 0 && controlPlaneIsQuiet(stack), LONG_MS);
    const requests = await requestCounts(stack);
    const outputs = await outputsOf(stack);
    assert.deepEqual(outputs.map(({ metadata }) => metadata.namespace).sort(), names.toSorted());
    for (const { spec } of outputs) assert.deepEqual(spec, SPEC);

    const processes = before.map(({ name, pid, idle }, index) => [
      name,
      { idleMib: idle.residentMib, peakMib: usageOf(pid).peakMib, cpuSeconds: cpu[index] },
    ]);
    return {
      bareRate: count / bareSeconds,
      rate: count / seconds,
      ratio: bareSeconds / seconds,
      changeRate: count / (await changeOneValue(stack, outputs)),
      writesEach: (requests.writes - requestsBefore.writes) / count,
      readsEach: (requests.reads - requestsBefore.reads) / count,
      processes: Object.fromEntries(processes),
    };
  } finally {
    await stack.stop();
  }
}
