import { NATS_USERS } from '@reeve/install';
import { failureKey, parseRequest, RequestStore } from '@reeve/requests';
import { expect, onTestFinished, test } from 'vitest';
import { ChartCluster } from '../harness/chart/cluster.ts';
import { run } from '../harness/chart/helm.ts';
import {
  applyExample,
  createNamespace,
  defaultDeny,
  generated,
  MAY_COPY_SECRETS,
  pullSecret,
} from '../harness/chart/main-job.ts';
import { componentOf } from '../harness/chart/pod-runner.ts';
import { grant, revoke } from '../harness/permissions.ts';
import { REEVE } from '../harness/stack.ts';
import { until } from '../harness/until.ts';

const numbered = (prefix) => Array.from({ length: 12 }, (_, index) => `${prefix}-${index}`);

async function withExternalNats() {
  const cluster = new ChartCluster();
  onTestFinished(() => cluster.lifetime.end());
  await cluster.start();
  for (const user of NATS_USERS) {
    const metadata = { namespace: 'reeve', name: cluster.names.natsSecret(user) };
    const stringData = { user, password: new URL(cluster.stack.natsUrl(user)).password };
    await cluster.kube.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData });
  }
  const nats = { replicas: 1, external: { url: `nats://${new URL(cluster.stack.natsUrl('admin')).host}` } };
  return { cluster, values: { nats, admission: { replicas: 1 }, console: { enabled: false } } };
}

test('the documented change of the shard count loses nothing, on an external NATS', { timeout: 400_000 }, async () => {
  const { cluster, values } = await withExternalNats();
  const reshard = (count) => run(process.execPath, [REEVE, 'reshard', count, '--kubeconfig', cluster.stack.kubeconfig]);
  const bus = await cluster.dial({ url: cluster.stack.natsUrl('admin') });
  const storeOf = (shards) => new RequestStore(bus, { shards, streamMaxMib: 1024, natsReplicas: 1 });
  const directory = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'namespace-directory' };
  await cluster.release('install', values);
  await cluster.settle();
  await grant(cluster, 'secrets');
  for (const name of ['default-deny', 'pull-secret']) await applyExample(cluster, name);

  // A policy is accepted only while workers may write its outputs. Once they may not, each copy of the pull secret fails.
  await revoke(cluster, 'secrets');
  for (const name of numbered('failing')) await createNamespace(cluster, name);
  await until('twelve failures', async () => (await storeOf(16).failures.entries()).size === 12);
  await expect(reshard('5')).rejects.toThrow('stop the workers and the reconciler first');

  await cluster.release('upgrade', { ...values, worker: { extraEnv: [{ name: 'REEVE_SHARDS', value: '5' }] } });
  const early = await until(
    'a worker that counts five shards to refuse the stream',
    async () => {
      await cluster.pods.sync('reeve', (pod) => componentOf(pod) === 'worker');
      return cluster.pods
        .containers('worker')
        .find(({ output }) => /16 shards.*this service needs.*5 shards/.test(output));
    },
    90_000,
  );
  expect(await (await fetch(`${cluster.pods.url(early.pod, 'http')}/readyz`)).text()).toContain('the stream');

  await applyExample(cluster, 'namespace-directory');
  await cluster.release('upgrade', { ...values, worker: { enabled: false }, reconciler: { enabled: false } });
  await cluster.settle();
  for (const name of numbered('queued')) await createNamespace(cluster, name);
  expect((await reshard('5')).stdout).toMatch(/^Moved [1-9]\d* requests/);

  const store = storeOf(5);
  const failures = await store.failures.entries();
  expect(failures.size).toBe(12);
  for (const [key, entry] of failures) expect(failureKey(parseRequest((await store.messageAt(entry)).text))).toBe(key);

  // Admission still counts 16 shards.
  for (const name of numbered('late')) await createNamespace(cluster, name);
  await cluster.release('upgrade', { ...values, ...MAY_COPY_SECRETS, settings: { shards: 5 } });
  await cluster.settle();
  for (const name of ['failing', 'queued', 'late'].flatMap(numbered)) {
    await generated(cluster, defaultDeny(name));
    await generated(cluster, pullSecret(name));
  }
  await until('an empty stream', async () => (await store.queue.usage()).messages === 0, 120_000);
  expect(Object.keys((await cluster.kube.get(directory)).data).sort()).toEqual(
    ['late', 'queued'].flatMap(numbered).sort(),
  );
  await until('no failure to be left', async () => (await store.failures.entries()).size === 0);
});
