import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ChartCluster } from '../harness/chart/cluster.ts';
import {
  applyExample,
  createNamespace,
  defaultDeny,
  generated,
  MAY_COPY_SECRETS,
  pullSecret,
} from '../harness/chart/main-job.ts';
import { CORPUS } from '../harness/corpus.ts';
import { expectTakeover, leaveAsKyverno } from '../scenarios/takeover.ts';

test("the chart installs over Kyverno's CRDs, leaves them as they are, takes over Kyverno's outputs, and runs the main job", async () => {
  const cluster = new ChartCluster();
  onTestFinished(() => cluster.lifetime.end());
  await cluster.start();
  await cluster.kubectl(['create', '--recursive', '--filename', path.join(CORPUS, 'kyverno/config/crds')]);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  const definitions = () =>
    cluster.kube.list({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true });
  const before = await definitions();
  expect(before.map(({ metadata }) => metadata.name)).toContain('clusterpolicies.kyverno.io');

  const legacies = await leaveAsKyverno(cluster.kube);
  await cluster.release('install');
  await cluster.release('upgrade', MAY_COPY_SECRETS);
  await cluster.settle();
  await expectTakeover(cluster.kube, legacies);
  await applyExample(cluster, 'default-deny');
  await applyExample(cluster, 'pull-secret');
  await createNamespace(cluster, 'team');
  await generated(cluster, defaultDeny('team'));
  await generated(cluster, pullSecret('team'));

  await cluster.runHook('pre-delete');
  await cluster.helm(['uninstall', 'reeve', '--no-hooks']);
  const after = await definitions();
  const isOwn = ({ metadata }) => metadata.name.endsWith('.reeve.dev');
  expect(after.filter((each) => !isOwn(each))).toEqual(before);
  expect(after.filter(isOwn).map(({ metadata }) => metadata.name)).toEqual(
    ['constraintprofiles', 'constraintreports', 'notificationpolicies'].map((plural) => `${plural}.reeve.dev`),
  );
});
