import { afterEach, expect, test } from 'vitest';
import { ChartCluster } from '../harness/chart/cluster.ts';
import { createForWarnings, eventually } from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { deployment, networkPolicy } from '../harness/notifications.ts';
import { namespace } from '../harness/objects.ts';

const cluster = new ChartCluster();
afterEach(() => cluster.lifetime.end());

test('the chart runs the advisory webhook from its own bundle, and the doctor sees it stop', async () => {
  await cluster.start();
  const values = { all: { enabled: true }, nats: { replicas: 1 }, advisory: { enabled: true, replicas: 1 } };
  expect((await cluster.release('install', values)).warnings).toBe('');
  await cluster.settle();
  await cluster.kube.create(namespace('shop'));
  await cluster.kube.create(networkPolicy('shop', 'db-only', 'db'));
  const warnings = () => createForWarnings(cluster, deployment('shop', 'db'), '?dryRun=All');
  const diagnosis = async () => {
    const { stdout } = await reeve(cluster.stack.kubeconfig, 'doctor', '-o', 'json');
    return JSON.parse(stdout).checks.find(({ check }) => check === 'advisory');
  };
  await eventually(async () => expect(await warnings()).toEqual([expect.stringContaining('NetworkPolicy db-only')]));
  expect(await diagnosis()).toMatchObject({ status: 'ok', summary: 'the advisory webhook is registered' });

  const [{ process: replica, exited }] = cluster.pods.containers('advisory');
  replica.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
  expect(await warnings()).toEqual([]);
  expect(await diagnosis()).toMatchObject({
    status: 'warning',
    findings: [{ problem: expect.stringContaining('no replica') }],
  });

  await cluster.release('upgrade', { ...values, advisory: { enabled: false } });
  expect(await diagnosis()).toMatchObject({ status: 'ok', summary: 'the advisory webhook is off' });
});
