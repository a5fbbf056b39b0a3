import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { POLICY_REPORT, type KubeObject } from '@reeve/api';
import * as z from 'zod';
import { writesTo } from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { namespace, NAMESPACE, numbered } from '../harness/objects.ts';
import { until } from '../harness/until.ts';
import { postAll } from './bare-client.ts';
import { untilQuiet } from './control-plane.ts';
import { pod, podSecurityManifests } from './pod-security.ts';
import { onPeer, onReeve, requireUnused, type Target } from './target.ts';
import { usageOf } from './usage.ts';
import { spread, type BenchOptions } from './workload.ts';

const NAMESPACES = numbered('scan', 20);
const PATIENCE_MS = 3_600_000;
const QUIET_MS = 3_000;

const reportSchema = z.object({
  scope: z.object({ name: z.string() }),
  summary: z.object({ fail: z.number() }),
  results: z.array(z.object({ policy: z.string() })),
});

interface Figures {
  seconds: number;
  cpuSeconds: number;
  writesEach: number;
  peakMib: number;
  /** Absent for a peer, which has no command for it. */
  rescan?: { cpuSeconds: number; writes: number };
}

const isPrivileged = (index: number): boolean => index % 10 === 0;

/** A peer's intermediate reports count too. */
async function reportWrites(target: Target): Promise<number> {
  return (await writesTo(target, 'policyreports')) + (await writesTo(target, 'ephemeralreports'));
}

async function createPods({ kube, file }: Target, count: number): Promise<void> {
  for (const name of NAMESPACES) {
    await kube.create(namespace(name));
    await until('a ServiceAccount', () =>
      kube.get({ apiVersion: 'v1', kind: 'ServiceAccount', namespace: name, name: 'default' }),
    );
  }
  const posts = numbered('web', count).map((name, index) => {
    const home = NAMESPACES[index % NAMESPACES.length]!;
    return { path: `/api/v1/namespaces/${home}/pods`, body: pod(home, name, isPrivileged(index)) };
  });
  await postAll(file.apiServer, posts);
}

/** How many Pods have a report with a result of every policy. Such a report must fail exactly the privileged ones. */
async function completeReports({ kube }: Target, policies: number): Promise<number> {
  let complete = 0;
  for await (const { items } of kube.pages(POLICY_REPORT)) {
    for (const report of items.filter(({ metadata }) => NAMESPACES.includes(metadata.namespace!))) {
      const { scope, summary, results } = reportSchema.parse(report);
      if (new Set(results.map(({ policy }) => policy)).size < policies) continue;
      assert.equal(summary.fail > 0, isPrivileged(Number(scope.name.slice('web-'.length))), scope.name);
      complete++;
    }
  }
  return complete;
}

/** Resolves with the time of the last write. */
async function untilReported(target: Target, pods: number, policies: number): Promise<number> {
  const deadline = performance.now() + PATIENCE_MS;
  let [writes, changedAt] = [-1, 0];
  while (performance.now() < deadline) {
    await sleep(QUIET_MS);
    const latest = await reportWrites(target);
    if (latest !== writes) [writes, changedAt] = [latest, performance.now()];
    else if ((await completeReports(target, policies)) === pods) return changedAt;
  }
  throw new Error('gave up waiting for the reports');
}

async function measure(target: Target, policies: KubeObject[], pods: number, isOwn: boolean): Promise<Figures> {
  await createPods(target, pods);
  const { pid } = target.file.processes.find(({ name }) => name === 'reports')!;
  const start = { at: performance.now(), writes: await reportWrites(target), usage: usageOf(pid) };
  await Promise.all(policies.map((policy) => target.kube.create(policy)));
  const finishedAt = await untilReported(target, pods, policies.length);
  const first = { writes: await reportWrites(target), usage: usageOf(pid) };
  let rescan: Figures['rescan'];
  if (isOwn) {
    const { code, stdout, stderr } = await reeve(target.file.kubeconfig, 'scan', '-o', 'json');
    assert.equal(code, 0, stderr);
    assert.ok(JSON.parse(stdout).resources >= pods);
    rescan = {
      cpuSeconds: usageOf(pid).cpuSeconds - first.usage.cpuSeconds,
      writes: (await reportWrites(target)) - first.writes,
    };
  }
  return {
    seconds: (finishedAt - start.at) / 1000,
    cpuSeconds: first.usage.cpuSeconds - start.usage.cpuSeconds,
    writesEach: (first.writes - start.writes) / pods,
    peakMib: usageOf(pid).peakMib,
    rescan,
  };
}

async function clearUp(peer: Target, policies: KubeObject[]): Promise<void> {
  for (const name of NAMESPACES) await peer.kube.delete(namespace(name));
  for (const name of NAMESPACES)
    await until(`${name} to go`, async () => !(await peer.kube.get({ ...NAMESPACE, name })), PATIENCE_MS);
  for (const policy of policies) await peer.kube.delete(policy);
  await untilQuiet(peer);
}

function print(who: string, runs: Figures[]): void {
  const of = (figure: (run: Figures) => number, digits: number) => spread(runs.map(figure), digits);
  console.log(`  ${who}: ${of(({ seconds }) => seconds, 0)} s, ${of(({ cpuSeconds }) => cpuSeconds, 1)} CPU seconds`);
  console.log(
    `    ${of(({ writesEach }) => writesEach, 2)} writes a report, at most ${of(({ peakMib }) => peakMib, 0)} MiB`,
  );
  if (!runs[0]?.rescan) return;
  console.log(
    `    again: ${of(({ rescan }) => rescan!.cpuSeconds, 1)} CPU seconds, ${of(({ rescan }) => rescan!.writes, 0)} writes`,
  );
}

/** Existing Pods, one in ten of them privileged, meet the Pod Security policies. A peer is measured once. */
export async function benchScan({ corpus, runs, pods, peer }: BenchOptions): Promise<void> {
  const policies = podSecurityManifests(corpus, 'pod-security').map(({ object }) => object);
  console.log(`The reports service's first scan of ${pods} Pods under ${policies.length} policies`);
  if (peer) await onPeer(peer, requireUnused);
  const own: Figures[] = [];
  while (own.length < runs) own.push(await onReeve((target) => measure(target, policies, pods, true)));
  print('Reeve', own);
  if (peer === undefined) return;
  await onPeer(peer, async (target) => {
    const theirs = await measure(target, policies, pods, false);
    print('The peer', [theirs]);
    const ratios = own.map(({ cpuSeconds }) => theirs.cpuSeconds / cpuSeconds);
    console.log(`  The peer's CPU time over Reeve's: ${spread(ratios, 1)}`);
    await clearUp(target, policies);
  });
}
