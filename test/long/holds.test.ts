import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { refOf } from '@reeve/api';
import { leaseRef, swapLease } from '@reeve/kube';
import { definitionRef } from '@reeve/policies';
import { repeat } from '@reeve/runtime';
import { expect, onTestFinished } from 'vitest';
import { createAll, eventually, outputsOf, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { restart } from '../harness/faults.ts';
import { CONFIG_MAP, configMapRef, namespace, numbered, trigger } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy, copyValue, setUpPolicy } from '../harness/policies.ts';
import { failuresOf, overhearTransitions, requestsOf, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { expectTakeover, leaveAsKyverno } from '../scenarios/takeover.ts';

const test = testOnStack({ args: ['--empty', '--workers', '1'] });

const cli = (stack, ...args) => reeve(stack.file.kubeconfig, ...args);

const untilHolds = (stack, cause, count) =>
  eventually(async () => expect(await stack.metric('worker', 'write_holds', { cause })).toBe(count));

const untilHeld = (transitions) =>
  until('a request to be held', () => transitions.some(({ state }) => state === 'Pending.held'));

async function doctorSays(stack, name) {
  const { checks } = JSON.parse((await cli(stack, 'doctor', '-o', 'json')).stdout);
  return checks.find(({ check }) => check === name);
}

async function holdsInConsole({ file }) {
  const headers = { authorization: `Bearer ${file.apiServer.token}` };
  let text = '';
  for await (const chunk of (await fetch(new URL('/api/live', file.console), { headers })).body) {
    text += Buffer.from(chunk);
    if (text.includes('\n')) break;
  }
  return JSON.parse(text.split('\n')[0]).holds;
}

test("a paused policy's work waits through a restart at no attempt, holds up no other's, and is all done after", async ({
  stack,
}) => {
  const [name, other] = ['paused', 'unpaused'];
  await Promise.all([name, other].map((each) => setUpPolicy(stack, each, [copyValue()])));
  const transitions = await overhearTransitions(stack, name);
  expect(await cli(stack, 'pause', name, '--reason', 'an audit')).toMatchObject({
    code: 0,
    stdout: 'Paused: ClusterPolicy paused\n',
  });
  await untilHolds(stack, 'pause', 1);

  const triggers = numbered('t', 20).map((each) => trigger(name, each));
  await createAll(stack, triggers);
  await eventually(async () => expect(await stack.backlog(requestsOf(name, 'live'))).toBe(0));
  // Only the confirmation that was stored with the held request now says that this trigger ever existed.
  await remove(stack, triggers[0]);
  await restart(stack, 'worker', 'SIGTERM');
  transitions.length = 0;
  await stack.kube.create(trigger(other, 'a'));
  await untilPresent(stack, configMapRef(other, 'a-out'));
  await untilHeld(transitions);
  expect(await stack.backlog(requestsOf(name))).toBe(20);
  expect([await outputsOf(stack, name, CONFIG_MAP), await failuresOf(stack, name)]).toEqual([[], []]);

  const reason = expect.stringMatching(/^ClusterPolicy paused has been paused since .*: an audit$/);
  expect(await doctorSays(stack, 'pauses')).toMatchObject({
    status: 'warning',
    findings: [{ problem: reason, advice: 'reeve resume paused' }],
  });
  expect(await holdsInConsole(stack)).toEqual([reason]);
  expect((await cli(stack, 'requests', 'list', '-A')).stderr).toMatch(
    /^Held, because ClusterPolicy paused .*: an audit\n$/,
  );

  expect(await cli(stack, 'resume', name)).toMatchObject({ code: 0, stdout: 'Resumed: ClusterPolicy paused\n' });
  await untilDrained(stack, name);
  expect(await outputsOf(stack, name, CONFIG_MAP)).toHaveLength(20);
  expect(transitions.filter(({ attempts }) => attempts)).toEqual([]);
});

test("a pause of everything holds a deleted policy's clean-up, and ends only as a whole", async ({ stack }) => {
  const name = 'everything';
  const policy = await setUpPolicy(stack, name, [copyValue({ synchronize: true })]);
  await stack.kube.create(trigger(name, 'a'));
  const output = await untilPresent(stack, configMapRef(name, 'a-out'));
  await untilDrained(stack, name);
  expect(await cli(stack, 'pause')).toMatchObject({ code: 2, stderr: 'reeve: name policies, or pass --all\n' });
  expect(await cli(stack, 'pause', '--all')).toMatchObject({ code: 0 });
  await untilHolds(stack, 'pause', 1);

  const transitions = await overhearTransitions(stack, name);
  await remove(stack, policy);
  await untilHeld(transitions);
  expect(await cli(stack, 'resume', name)).toMatchObject({ code: 1, stderr: expect.stringContaining('resume --all') });
  expect(await stack.kube.get(refOf(output))).toEqual(output);
  expect(await cli(stack, 'resume', '--all')).toMatchObject({ code: 0, stdout: 'Resumed: every policy\n' });
  await untilAbsent(stack, refOf(output));
  expect(await stack.kube.get(configMapRef('reeve', 'reeve-pauses'))).toBeUndefined();
});

/** Renews the Lease as Kyverno does, until the returned function is called. Like Kyverno, it never releases it. */
async function actAsKyverno({ kube }) {
  const ref = leaseRef('policy-engine', 'kyverno-background-controller');
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  await kube.create(namespace(ref.namespace));
  const renew = async () => swapLease(kube, ref, await kube.get(ref), { holder: 'kyverno-pod', durationMs: 4_000 });
  void repeat(renew, 300, { signal: stop.signal, onError: console.error });
  return () => stop.abort();
}

test('Reeve writes nothing while Kyverno holds its Lease, then takes its outputs over, and they outlive the CRD', async ({
  stack,
}) => {
  const { kube } = stack;
  const stopKyverno = await actAsKyverno(stack);
  await untilHolds(stack, 'kyverno', 1);
  const transitions = await overhearTransitions(stack, 'classic-data');
  const legacies = await leaveAsKyverno(kube);
  const outputsNow = () => Promise.all(legacies.map(({ output }) => kube.get(refOf(output))));
  await Promise.all(legacies.map(({ policy }) => applyPolicy(stack, policy)));
  await untilHeld(transitions);

  // With the webhooks off, a policy gets in that Reeve would refuse, as one does that was stored before Reeve came.
  const refused = clusterPolicy('refused', [copyValue({ name: '{{ unclosed( }}' })]);
  await cli(stack, 'webhooks', 'off');
  await until('the policy to be stored', () => kube.create(refused));
  await cli(stack, 'webhooks', 'on');
  const { findings } = await doctorSays(stack, 'kyverno');
  expect(findings.map(({ problem }) => problem)).toEqual([
    "Kyverno's background controller holds the Lease policy-engine/kyverno-background-controller, so the workers write nothing",
    expect.stringMatching(/^Reeve would refuse ClusterPolicy refused: spec\.rules\[0\]/),
  ]);
  expect(await holdsInConsole(stack)).toEqual([expect.stringContaining("Kyverno's background controller")]);
  const policies = path.join(stack.stateDir, 'legacies.json');
  await writeFile(
    policies,
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: legacies.map(({ policy }) => policy) }),
  );
  const { changes } = JSON.parse((await cli(stack, 'plan', '-f', policies, '-o', 'json')).stdout);
  expect(changes).toMatchObject(legacies.map(() => ({ action: 'change', ownership: 'adopted', diff: '' })));
  expect(await outputsNow()).toEqual(legacies.map(({ output }) => output));

  stopKyverno();
  await expectTakeover(kube, legacies);
  expect(await doctorSays(stack, 'kyverno')).toMatchObject({ status: 'ok' });

  const before = await outputsNow();
  const definition = await kube.get(definitionRef({ kind: 'ClusterPolicy', name: '' }));
  await remove(stack, definition);
  for (const name of ['classic-data', 'classic-clone']) {
    await eventually(async () =>
      expect(await stack.store.results.get(`kpol/${name}.ConfigMap/${name}/a`)).toBeUndefined(),
    );
    await untilDrained(stack, name);
  }
  expect(await outputsNow()).toEqual(before);

  // What Kyverno created is Reeve's to delete.
  const { trigger: made, output } = legacies.find(({ policy }) => policy.metadata.name === 'cel-data');
  await remove(stack, made);
  await untilAbsent(stack, refOf(output));
});
