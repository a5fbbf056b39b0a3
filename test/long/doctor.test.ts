import { createAuthority, issueCertificate } from '@reeve/certificates';
import { ensurePrograms } from '@reeve/local-stack';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import path from 'node:path';
import { expect } from 'vitest';
import { eventually, patch, remove } from '../harness/cluster.ts';
import { reeve, run } from '../harness/commands.ts';
import { definition } from '../harness/constraints.ts';
import { whileNatsIsDown, whilePaused } from '../harness/faults.ts';
import { base64, CONFIG_MAP, secret } from '../harness/objects.ts';
import { parkRequest } from '../harness/parked-work.ts';
import { grant, revoke } from '../harness/permissions.ts';
import { applyPolicy, clusterPolicy, copyValue, labelledFor } from '../harness/policies.ts';
import type { Stack } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({ args: ['--empty', '--workers', '1'] });

type Finding = { level: string; problem: string; advice: string };

async function doctor(stack: Stack) {
  const { code, stdout } = await reeve(stack.file.kubeconfig, 'doctor', '-o', 'json');
  const { checks } = JSON.parse(stdout) as { checks: { check: string; status: string; findings: Finding[] }[] };
  const unwell = checks.filter(({ status }) => status !== 'ok');
  const findings = (name: string) => checks.find(({ check }) => check === name)!.findings;
  return {
    code,
    statuses: Object.fromEntries(unwell.map(({ check, status }) => [check, status])),
    findings,
    problems: (name: string) =>
      findings(name)
        .map(({ problem }) => problem)
        .join('\n'),
  };
}

const untilHealthy = (stack: Stack) =>
  eventually(async () => {
    const { code, statuses } = await doctor(stack);
    expect({ code, statuses }).toEqual({ code: 0, statuses: {} });
  });

test('finds nothing wrong with a healthy installation', ({ stack }) => untilHealthy(stack));

test('says once that a cluster cannot be reached', async ({ stack }) => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `https://127.0.0.1:${server.address().port}`;
  await once(server.close(), 'close');
  const kubeconfig = path.join(stack.stateDir, 'stopped.kubeconfig');
  await writeFile(kubeconfig, (await readFile(stack.file.kubeconfig, 'utf8')).replace(stack.file.apiServer.url, url));

  const { code, stdout } = await reeve(kubeconfig, 'doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^UNKNOWN +everything: .*ECONNREFUSED.*\n +To do: see that the cluster is running.*\n$/);
});

test('names a kind of constraint that may not be read', async ({ stack }) => {
  const crd = await stack.kube.create(definition('example.com', 'FencePolicy', 'fencepolicies'));
  await eventually(async () =>
    expect((await doctor(stack)).findings('constraints')).toMatchObject([
      { level: 'warning', advice: expect.stringContaining('--verb=list,watch --resource=fencepolicies.example.com') },
    ]),
  );
  await remove(stack, crd);
  await untilHealthy(stack);
});

test('names a matched kind that the cluster does not serve', async ({ stack }) => {
  const policy = clusterPolicy('misspelt', [{ match: labelledFor('misspelt', 'Pods'), validate: { deny: {} } }]);
  await applyPolicy(stack, policy);
  expect((await doctor(stack)).findings('policies')).toMatchObject([
    { level: 'warning', problem: 'ClusterPolicy misspelt matches what the cluster does not serve: Pods' },
  ]);
  await remove(stack, policy);
  await untilHealthy(stack);
});

test('names parked work, an unreadable message and missing RBAC, and its advice cures them', async ({ stack }) => {
  const id = await parkRequest(stack, 'frozen');
  const sequence = await stack.store.queue.publish('reeve.ur.0.live.kpol/a.b.sync', 'not JSON');
  const targets = [{ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'default', name: 'web' }];
  await Promise.all([grant(stack, 'secrets'), grant(stack, 'deployments', 'apps')]);
  await applyPolicy(
    stack,
    clusterPolicy('unpermitted', [
      {
        generate: {
          apiVersion: 'v1',
          kind: 'Secret',
          namespace: 'default',
          name: 'a',
          clone: { namespace: 'kube-public', name: 'a' },
        },
      },
      { mutate: { targets, patchStrategicMerge: { metadata: { labels: { a: 'b' } } } } },
      { ...copyValue({ namespace: 'default' }), match: labelledFor('unpermitted', 'ClusterRole') },
    ]),
  );
  await Promise.all([revoke(stack, 'secrets'), revoke(stack, 'deployments', 'apps')]);

  const { code, statuses, problems, findings } = await doctor(stack);
  expect({ code, statuses }).toEqual({
    code: 1,
    statuses: { 'failing-work': 'fault', nats: 'warning', 'policy-rbac': 'fault' },
  });
  expect(problems('failing-work')).toMatch(/ClusterPolicy frozen has 1 request parked.*immutable/);
  expect(findings('failing-work')[0]!.advice).toContain(id);
  expect(problems('nats')).toContain('the body is not JSON');
  expect(problems('policy-rbac').split('\n')).toEqual([
    expect.stringMatching(/outputs and sources of .* get, create secrets in default; get secrets in kube-public$/),
    expect.stringMatching(/targets of .* update deployments.apps web in default$/),
    expect.stringMatching(/triggers of .* get clusterroles.rbac.authorization.k8s.io$/),
  ]);

  const { kubectl } = await ensurePrograms(['kubectl'], { env: process.env, onProgress() {} });
  const env = { KUBECONFIG: stack.file.kubeconfig, PATH: path.dirname(kubectl) + path.delimiter + process.env.PATH };
  for (const { advice } of findings('policy-rbac'))
    expect(await run('bash', ['-c', advice], { env })).toMatchObject({ code: 0 });
  expect(await reeve(stack.file.kubeconfig, 'requests', 'drop', id, `unreadable.${sequence}`)).toMatchObject({
    code: 0,
  });
  await untilHealthy(stack);
});

test('names a GlobalContextEntry that cannot be loaded', async ({ stack }) => {
  const entry = await stack.kube.create({
    apiVersion: 'kyverno.io/v2',
    kind: 'GlobalContextEntry',
    metadata: { name: 'nodes' },
    spec: { kubernetesResource: { version: 'v1', resource: 'nodes' } },
  });
  await eventually(async () =>
    expect((await doctor(stack)).problems('global-context')).toMatch(/nodes has no data: .*forbidden/),
  );
  await remove(stack, entry);
});

test('names frozen services: a silent webhook, unowned shards and no leaders', async ({ stack }) => {
  const examine = () =>
    eventually(async () => {
      const { statuses, problems } = await doctor(stack);
      expect(statuses).toEqual({ webhooks: 'fault', shards: 'fault', leaders: 'fault' });
      expect(problems('webhooks')).toContain('the webhook is not answering');
      expect(problems('shards')).toMatch(/no live worker holds .*: 0, 1, .*, 15$/);
      expect(problems('leaders')).toMatch(/admission has no leader.*\nreconciler has no leader/);
    });
  await whilePaused(stack, 'admission', () =>
    whilePaused(stack, 'worker', () => whilePaused(stack, 'reconciler', examine)),
  );
});

test('names a lost webhook, a bad policy, bad certificates, a lost role and a wrong shard count', async ({ stack }) => {
  await whilePaused(stack, 'admission', async () => {
    const name = 'reeve-policy-validating-webhook-cfg';
    await remove(stack, {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name },
    });
    await eventually(() =>
      stack.kube.create(clusterPolicy('broken', [{ generate: { ...CONFIG_MAP, name: '{{ ( }}' } }])),
    );

    const authority = await createAuthority({ commonName: 'another', lifetimeMs: 86_400_000 });
    const expired = await issueCertificate(authority, {
      commonName: 'a',
      dnsNames: ['elsewhere'],
      lifetimeMs: -60_000,
    });
    for (const [suffix, { certificate }] of Object.entries({ ca: authority, pair: expired })) {
      await patch(stack, secret('reeve', `reeve-svc.reeve.svc.reeve-tls-${suffix}`, {}), {
        data: { 'tls.crt': base64(certificate) },
      });
    }
    const metadata = { namespace: 'reeve', name: 'reeve:admission-controller' };
    await remove(stack, { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'RoleBinding', metadata });
    const labels = { app: 'worker' };
    const containers = [{ name: 'worker', image: 'reeve', env: [{ name: 'REEVE_SHARDS', value: '32' }] }];
    await stack.kube.create({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: 'reeve', name: 'worker' },
      spec: {
        replicas: 0,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    });

    await eventually(async () => {
      const { problems } = await doctor(stack);
      expect(problems('webhooks')).toMatch(/cfg does not exist\n(.*does not trust the CA.*\n)+.*accepted a bad policy/);
      expect(problems('policies')).toMatch(/^ClusterPolicy broken is not Ready: spec\.rules/);
      expect(problems('certificates')).toMatch(
        /CA expires in 2\dh\nthe serving certificate expired .*\n.* not for reeve-svc/,
      );
      expect(problems('own-rbac')).toMatch(/reeve-admission-controller may not .* leases.coordination.k8s.io in reeve/);
      expect(problems('nats')).toBe('the Deployment worker asks for 32 shards, and the stream has 16');
    });
  });
});

test('names NATS when it is down, and still runs the checks that do not need it', ({ stack }) =>
  whileNatsIsDown(stack, async () => {
    const { code, stdout } = await reeve(stack.file.kubeconfig, 'doctor');
    expect(code).toBe(1);
    expect(stdout).toMatch(/^FAULT +nats: .*\n +- NATS is not reachable.*\n +To do: see that NATS runs/m);
    expect(stdout).toMatch(/^UNKNOWN +failing-work: could not be checked/m);
    expect(stdout).toMatch(/^ok +policy-rbac/m);
  }));
