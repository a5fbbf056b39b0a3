import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { openCluster } from '@reeve/kube';
import { readStackFile } from '@reeve/local-stack';
import { expect, onTestFinished, test } from 'vitest';
import { REEVE } from '../harness/stack.ts';
import { until } from '../harness/until.ts';

async function startDev(stateDir) {
  const child = spawn(process.execPath, [REEVE, 'dev', '--state-dir', stateDir], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => child.kill());
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  await until('the stack', () => output.includes('Ctrl-C stops') || child.exitCode !== null, 120_000);
  return { child, output, file: await readStackFile(path.join(stateDir, 'stack.json')) };
}

async function pressControlC({ child, file }) {
  // Under npm the signal arrives twice.
  child.kill('SIGINT');
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
  for (const { pid } of file.processes) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
}

test('shows the examples at work, leaves no process behind, and starts again on the same data', async () => {
  const stateDir = await mkdtemp(path.join(tmpdir(), 'reeve-'));
  onTestFinished(() => rm(stateDir, { recursive: true, force: true }));

  const first = await startDev(stateDir);
  const namespace = /demo-\w+/.exec(first.output)![0];
  for (const state of ['Pending.confirming', 'Processing', 'Completed']) {
    expect(first.output).toMatch(new RegExp(`default-deny +CREATE Namespace ${namespace} +${state}`));
  }
  expect(first.output).toContain(`created NetworkPolicy ${namespace}/default-deny`);
  expect(first.output).toContain(`created ResourceQuota ${namespace}/team-quota`);
  expect(first.output).toContain(`created Secret ${namespace}/registry-credentials`);
  expect(first.output).toContain('mutated ConfigMap default/namespace-directory');
  expect(first.output).toContain(`export KUBECONFIG=${first.file.kubeconfig}`);
  await pressControlC(first);

  const second = await startDev(stateDir);
  const { kube, close } = openCluster(second.file);
  onTestFinished(close);
  const directory = await kube.get({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: 'default',
    name: 'namespace-directory',
  });
  expect(Object.keys(directory!.data!)).toEqual(
    expect.arrayContaining([namespace, expect.not.stringContaining(namespace)]),
  );
  await pressControlC(second);
});
