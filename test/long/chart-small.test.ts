import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { ChartCluster } from '../harness/chart/cluster.ts';
import {
  applyExample,
  createNamespace,
  defaultDeny,
  generated,
  webhookConfigurations,
} from '../harness/chart/main-job.ts';
import { ROOT } from '../harness/stack.ts';
import { until } from '../harness/until.ts';

let cluster: ChartCluster;
afterEach(() => cluster.lifetime.end());

test('one Pod runs every service, under names and settings that are each set alone', async () => {
  cluster = new ChartCluster('policy-system');
  await cluster.start();
  // Stands for a CRD that another product installed.
  const foreign = await cluster.kube.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'updaterequests.kyverno.io' },
    spec: {
      group: 'kyverno.io',
      scope: 'Namespaced',
      names: { kind: 'UpdateRequest', plural: 'updaterequests' },
      versions: [{ name: 'v2', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  });
  await cluster.kube.create({
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'high' },
    value: 1000,
  });
  const { warnings } = await cluster.release('install', {
    installName: 'my-guard',
    names: { serviceName: 'hooks', backgroundServiceAccount: 'writer', webhookPrefix: 'zz', metricPrefix: 'custom' },
    all: { enabled: true, httpPort: 8181 },
    nats: { replicas: 1 },
    settings: { shards: 3, kubeQps: 1_000_000 },
    admission: { webhookPort: 10443 },
    reconciler: { settings: { reconcilePeriod: '300ms' } },
    pods: { priorityClassName: 'high', extraEnv: [{ name: 'REEVE_STREAM_MAX_MIB', value: '64' }] },
    flowSchema: { enabled: true },
  });
  expect(warnings).toBe('');
  await cluster.settle();
  await applyExample(cluster, 'default-deny');
  await createNamespace(cluster, 'team');

  await generated(cluster, defaultDeny('team'));
  const [{ pod }] = cluster.pods.containers('all');
  expect(pod.spec.serviceAccountName).toBe('writer');
  const metrics = async () => (await fetch(`${cluster.pods.url(pod, 'http')}/metrics`)).text();
  await until('ticks at the set period', async () => /^custom_ticks_total ([3-9]|\d\d+)$/m.test(await metrics()));
  const { config } = await (await cluster.connect('reader')).session().manager.streams.info('REEVE_UR');
  expect(config).toMatchObject({ description: expect.stringContaining('3 shards'), max_bytes: 64 * 2 ** 20 });
  expect((await webhookConfigurations(cluster)).map(({ metadata }) => metadata.name)).toEqual([
    'zz-cel-exception-validating-webhook-cfg',
    'zz-cleanup-validating-webhook-cfg',
    'zz-exception-validating-webhook-cfg',
    'zz-global-context-validating-webhook-cfg',
    'zz-policy-validating-webhook-cfg',
    'zz-resource-validating-webhook-cfg',
    'zz-ttl-validating-webhook-cfg',
    'zz-policy-mutating-webhook-cfg',
    'zz-resource-mutating-webhook-cfg',
    'zz-verify-mutating-webhook-cfg',
  ]);
  const { metadata } = await cluster.kube.get({ ...foreign, name: foreign.metadata.name });
  expect([metadata.generation, metadata.labels]).toEqual([1, undefined]);

  await cluster.helm(['uninstall', 'reeve', '--no-hooks']);
  await until('the webhooks to go with their owner', async () => (await webhookConfigurations(cluster)).length === 0);
});

test('the plain manifests install, and show no drift when they are applied again', async () => {
  cluster = new ChartCluster();
  await cluster.start();
  const manifests = (name) => ['--filename', path.join(ROOT, 'deploy/manifests', name)];
  await cluster.kubectl(['apply', '--dry-run=server', ...manifests('reeve.yaml')]);
  expect((await cluster.kubectl(['apply', ...manifests('reeve-small.yaml')])).stderr).toBe('');
  await cluster.runJob('setup');
  await cluster.settle();
  await applyExample(cluster, 'default-deny');
  await createNamespace(cluster, 'team');
  await generated(cluster, defaultDeny('team'));

  expect((await cluster.kubectl(['diff', ...manifests('reeve-small.yaml')])).stdout).toBe('');
  expect(
    (await cluster.kubectl(['diff', '--server-side', '--field-manager=another', ...manifests('reeve-small.yaml')]))
      .stdout,
  ).toBe('');

  await cluster.kubectl(['delete', 'clusterrole', 'reeve:webhooks']);
  await until('the webhooks to go', async () => (await webhookConfigurations(cluster)).length === 0);
  await cluster.kubectl(['delete', '--ignore-not-found', ...manifests('reeve-small.yaml')]);
  expect((await cluster.list('Secret')).map(({ metadata }) => metadata.name)).toContain('reeve-request-key');
});
