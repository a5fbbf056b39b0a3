import { X509Certificate } from 'node:crypto';
import { refOf } from '@reeve/api';
import { WorkQueue } from '@reeve/bus';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ChartCluster } from '../harness/chart/cluster.ts';
import {
  applyExample,
  createNamespace,
  defaultDeny,
  generated,
  MAY_COPY_SECRETS,
  pullSecret,
  webhookConfigurations,
} from '../harness/chart/main-job.ts';
import { componentOf } from '../harness/chart/pod-runner.ts';
import { eventually } from '../harness/cluster.ts';
import { until } from '../harness/until.ts';

const cluster = new ChartCluster();
beforeAll(() => cluster.start());
afterAll(() => cluster.lifetime.end());

const definition = (name) => ({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name });
const secrets = async () =>
  Object.fromEntries(
    (await cluster.list('Secret'))
      .filter(({ type }) => type !== 'helm.sh/release.v1')
      .map(({ metadata, data }) => [metadata.name, data]),
  );
const claims = async () =>
  (await cluster.list('PersistentVolumeClaim')).map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);

// One installation is followed from install to reinstall, so each test builds on the one before.
describe('the default chart, in a namespace that enforces the restricted profile', () => {
  test('installs with no values, and the controllers create every Pod', async () => {
    expect((await cluster.release('install')).warnings).toBe('');
    const components = async () => (await cluster.list('Pod')).map(componentOf).sort().join(' ');
    await expect
      .poll(components, { timeout: 30_000 })
      .toBe(
        'admission admission cleanup console constraints constraints nats nats nats reconciler reports worker worker',
      );
  });

  test('admission is ready and checks policies before NATS has started', async () => {
    await cluster.settle('admission');
    await applyExample(cluster, 'default-deny');
    const empty = {
      apiVersion: 'kyverno.io/v1',
      kind: 'ClusterPolicy',
      metadata: { name: 'empty' },
      spec: { rules: [{ name: 'x', match: {} }] },
    };
    await expect(cluster.kube.create(empty)).rejects.toThrow('admission webhook "validate-policy.reeve.svc" denied');
  });

  test('the main job runs on three NATS servers', async () => {
    await cluster.settle();
    await createNamespace(cluster, 'first');
    await generated(cluster, defaultDeny('first'));
    const { config, cluster: peers } = await (
      await cluster.connect('reader')
    )
      .session()
      .manager.streams.info('REEVE_UR');
    expect([config.num_replicas, peers.replicas.length]).toEqual([3, 2]);
  });

  test('the console serves its page through its Service', async () => {
    const [{ port }] = cluster.pods.mapping.backends('reeve-console', 8000);
    const page = await fetch(`http://127.0.0.1:${port}/`);
    expect([page.status, await page.text()]).toEqual([200, expect.stringContaining('<script')]);
  });

  test("NATS's certificate has every name by which it is called, which the mapping hides", async () => {
    const certificate = new X509Certificate(Buffer.from((await secrets())['reeve-nats-tls']['tls.crt'], 'base64'));
    const everything = JSON.stringify([await cluster.list('ConfigMap'), await cluster.list('Pod')]);
    const hosts = new Set([...everything.matchAll(/tls:\/\/([-.\w]+):/g)].map(([, host]) => host));
    expect(hosts.size).toBe(4);
    expect([...hosts].filter((host) => !certificate.checkHost(host))).toEqual([]);
  });

  test('the reader may not publish a request', async () => {
    const queue = new WorkQueue(await cluster.connect('reader'), { name: 'REEVE_UR' });
    await expect(queue.publish('reeve.ur.0.live.a.b.CREATE', '{}')).rejects.toThrow(/Permissions Violation/i);
  });

  test("an upgrade restores Reeve's CRDs, keeps the credentials, and restarts no Pod that it does not change", async () => {
    const before = { secrets: await secrets(), pods: (await cluster.list('Pod')).map(({ metadata }) => metadata.uid) };
    const { spec } = await cluster.kube.get(definition('policies.kyverno.io'));
    const older = { versions: spec.versions.slice(0, 1) };
    await cluster.kube.mergePatch(definition('policies.kyverno.io'), { spec: older });

    const { hook } = await cluster.release('upgrade', MAY_COPY_SECRETS);
    await cluster.settle();
    expect(hook).toContain('CRD policies.kyverno.io: updated');
    expect(hook).toContain('CRD clusterpolicies.kyverno.io: unchanged');
    expect((await cluster.kube.get(definition('policies.kyverno.io'))).spec).toEqual(spec);
    expect(await secrets()).toEqual(before.secrets);
    // The hook's Pod stays until the garbage collector gets to it.
    await eventually(async () =>
      expect((await cluster.list('Pod')).map(({ metadata }) => metadata.uid)).toEqual(before.pods),
    );
  });

  test("the pull-secret example works on the chart's extraResources", async () => {
    await applyExample(cluster, 'pull-secret');
    await createNamespace(cluster, 'second');
    await generated(cluster, pullSecret('second'));
  });

  test('uninstalling removes the webhooks for good, and a reinstall finishes the backlog', async () => {
    await applyExample(cluster, 'namespace-directory');
    await cluster.release('upgrade', { ...MAY_COPY_SECRETS, worker: { enabled: false } });
    await cluster.settle();
    await createNamespace(cluster, 'waiting');
    const kept = { secrets: await secrets(), claims: await claims() };

    await cluster.runHook('pre-delete');
    const refusals = () =>
      cluster.pods.containers('admission').some(({ output }) => output.includes('being uninstalled'));
    await until('the leader to find its webhooks gone', refusals);
    expect(await webhookConfigurations(cluster)).toEqual([]);

    await cluster.helm(['uninstall', 'reeve', '--no-hooks']);
    await until('the Pods to go', async () => (await cluster.list('Pod')).length === 0);
    await cluster.pods.stop();
    expect({ secrets: await secrets(), claims: await claims() }).toEqual(kept);
    expect(await cluster.kube.list({ apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy' })).toHaveLength(3);
    expect(await cluster.kube.get(defaultDeny('first'))).toBeDefined();
    const directory = refOf({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'default', name: 'namespace-directory' },
    });
    expect((await cluster.kube.get(directory)).data).toBeUndefined();

    await cluster.release('install', MAY_COPY_SECRETS);
    await cluster.settle();
    // No tick can do this: only the stored request knows who created the namespace.
    const entries = await until('the backlog', async () => (await cluster.kube.get(directory)).data, 60_000);
    expect(entries).toEqual({ waiting: 'kubernetes-admin' });
    await generated(cluster, pullSecret('waiting'));
    await until('the webhooks', async () => (await webhookConfigurations(cluster)).length === 10);
  });
});
