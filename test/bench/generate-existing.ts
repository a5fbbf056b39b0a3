import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '@reeve/api';
import { WorkQueue } from '@reeve/bus';
import { REPORTS_STREAM } from '@reeve/reporting';
import { restart } from '../harness/faults.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { postAll } from './bare-client.ts';
import { LONG_MS, requestCounts, untilQuiet } from './control-plane.ts';
import {
  countOutputs,
  createNamespaces,
  defaultDeny,
  DENY_ALL,
  NETWORK_POLICY,
  resultsOf,
  timeFanOut,
} from './default-deny.ts';
import type { Target } from './target.ts';
import { usageOf } from './usage.ts';

const CHANGED_SPEC = { ...DENY_ALL, policyTypes: ['Ingress'] };
const PEER_PATIENCE_MS = 300_000;

export interface Figures {
  bareRate: number;
  rate: number;
  /** Outputs a second, after one value of the policy is changed. */
  changeRate: number;
  /** From the last output until each trigger has its report. */
  reportSeconds: number;
  writesEach: number;
  readsEach: number;
  /** By a tick that finds everything in order. */
  tickWrites: number;
  processes: Record<string, { idleMib: number; peakMib: number; cpuSeconds: number }>;
}

/**
 * Everyone's, for any resource but reports, Events and Leases. Lists and watches have verbs of their own. An access
 * review is posted, but stores nothing.
 */
async function outputRequests(target: Target): Promise<{ writes: number; reads: number }> {
  const count = await requestCounts(target);
  const of = (verbs: string) => count(new RegExp(`[{,]resource="(?!(\\w*reports|events|leases|)").*verb="(${verbs})"`));
  const reviews = count(/[{,]resource="\w*reviews".*verb="POST"/);
  return { writes: of('POST|PUT|PATCH|APPLY|DELETE') - reviews, reads: of('GET') + reviews };
}

const reportsCreated = async (target: Target) =>
  (await requestCounts(target))(/code="201".*resource="clusterpolicyreports"/);

const outputsOf = (stack: Stack) => stack.kube.list({ ...NETWORK_POLICY, name: 'default-deny' });
const untilDrained = (stack: Stack) => until('an empty stream', async () => (await stack.backlog()) === 0, LONG_MS);

/** Changes one value of the policy, and resolves with the seconds until every output has followed, in place. */
async function changeOneValue(stack: Stack, before: KubeObject[]): Promise<number> {
  const { last_seq: stored } = await resultsOf(stack);
  const startedAt = performance.now();
  await stack.kube.apply(defaultDeny(CHANGED_SPEC), 'bench');
  await until('every change', async () => (await resultsOf(stack)).last_seq >= stored + before.length, LONG_MS);
  await untilDrained(stack);
  const seconds = (performance.now() - startedAt) / 1000;
  assert.deepEqual(
    (await outputsOf(stack)).map(({ metadata, spec }) => [metadata.uid, spec]),
    before.map(({ metadata }) => [metadata.uid, CHANGED_SPEC]),
  );
  return seconds;
}

/** A new leader begins with a tick. */
async function writesOfTick(stack: Stack, count: number): Promise<number> {
  const before = await outputRequests(stack);
  await restart(stack, 'reconciler', 'SIGTERM');
  const ticked = () => stack.metric('reconciler', 'reconciler_requests_total', { cause: 'tick' });
  await until('a tick of every trigger', async () => (await ticked()) >= count, LONG_MS);
  await untilDrained(stack);
  return (await outputRequests(stack)).writes - before.writes;
}

/** One synchronised NetworkPolicy for each existing namespace, timed from the policy's creation to the last output's. */
export async function generateExisting(stack: Stack, count: number): Promise<Figures> {
  const names = await createNamespaces(stack, count);
  const timeBareClient = (name: string): Promise<number> =>
    postAll(
      stack.file.apiServer,
      names.map((namespace) => ({
        path: `/apis/networking.k8s.io/v1/namespaces/${namespace}/networkpolicies`,
        body: { metadata: { name }, spec: DENY_ALL },
      })),
    );
  const bareBefore = await timeBareClient('bare');
  await untilQuiet(stack);

  const requestsBefore = await outputRequests(stack);
  const before = stack.processes().map((each) => ({ ...each, idle: usageOf(each.pid) }));
  const seconds = await timeFanOut(stack, defaultDeny(), count);
  const cpu = before.map(({ pid, idle }) => usageOf(pid).cpuSeconds - idle.cpuSeconds);

  const finishedAt = performance.now();

  await untilDrained(stack);
  const requests = await outputRequests(stack);
  await until(
    'every report',
    async () => (await new WorkQueue(stack.bus, { name: REPORTS_STREAM }).usage()).messages === 0,
    LONG_MS,
  );
  const reportSeconds = (performance.now() - finishedAt) / 1000;
  assert.equal(await reportsCreated(stack), count);
  const outputs = await outputsOf(stack);
  assert.deepEqual(outputs.map(({ metadata }) => metadata.namespace).sort(), names.toSorted());
  for (const { spec } of outputs) assert.deepEqual(spec, DENY_ALL);
  const bareAfter = await timeBareClient('bare-again');
  const changeSeconds = await changeOneValue(stack, outputs);

  const processes = before.map(({ name, pid, idle }, index) => [
    name,
    { idleMib: idle.residentMib, peakMib: usageOf(pid).peakMib, cpuSeconds: cpu[index] },
  ]);
  return {
    bareRate: count / Math.min(bareBefore, bareAfter),
    reportSeconds,
    rate: count / seconds,
    changeRate: count / changeSeconds,
    writesEach: (requests.writes - requestsBefore.writes) / count,
    readsEach: (requests.reads - requestsBefore.reads) / count,
    tickWrites: await writesOfTick(stack, count),
    processes: Object.fromEntries(processes),
  };
}

/** The same on a peer, which gets five minutes. It is left with the policy, and with whatever it has still to do. */
export async function generateExistingOnPeer(peer: Target, count: number): Promise<{ made: number; seconds: number }> {
  await createNamespaces(peer, count);
  const startedAt = performance.now();
  await peer.kube.apply(defaultDeny(), 'bench');
  for (;;) {
    await sleep(5_000);
    const made = (await requestCounts(peer))(/code="201".*resource="networkpolicies"/);
    const elapsedMs = performance.now() - startedAt;
    if (made < count && elapsedMs < PEER_PATIENCE_MS) continue;
    assert.ok((await countOutputs(peer)) >= made);
    return { made, seconds: elapsedMs / 1000 };
  }
}
