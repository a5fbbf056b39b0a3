import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Bus } from '@reeve/bus';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { openCluster, type KubeClient } from '@reeve/kube';
import { ensurePrograms, startLocalStack } from '@reeve/local-stack';
import { RequestStore } from '@reeve/requests';
import { Lifetime } from '@reeve/runtime';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../harness/cluster.ts';
import { kubeconfigAs, reeve } from '../harness/commands.ts';
import { startKubeletStandIn } from '../harness/kubelet-stand-in.ts';
import { configMap, namespace, secret } from '../harness/objects.ts';
import { inParallel } from '../harness/until.ts';

const REQUESTS = 2_000;
const KUBELET = 'kubelet.localhost';
const lifetime = new Lifetime();
const routes = new Map<string, number>();
let kube: KubeClient;
let kubeconfig: string;

const setReady = (name: string, status: string) =>
  kube.mergePatch(
    { apiVersion: 'v1', kind: 'Pod', namespace: 'reeve', name },
    { status: { conditions: [{ type: 'Ready', status }] } },
    'status',
  );

/** What the chart installs: a Service in front of NATS's Pods, of which only the second is ready. */
async function installBehindService(ca: string, kubeletPort: number): Promise<void> {
  const status = {
    addresses: [{ type: 'Hostname', address: KUBELET }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubeletPort } },
  };
  await kube.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' }, status });
  await kube.create(namespace('reeve'));
  await kube.create(configMap('reeve', 'reeve-endpoints', { nats: 'service/nats:4222' }));
  await kube.create(secret('reeve', 'reeve-nats-reader', { user: 'reader', password: 'secret', 'ca.crt': ca }));
  const labels = { app: 'nats' };
  const ports = [{ port: 4222, targetPort: 'client' }];
  await kube.create({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { namespace: 'reeve', name: 'nats' },
    spec: { selector: labels, ports },
  });
  const containers = [{ name: 'nats', image: 'nats', ports: [{ name: 'client', containerPort: 14222 }] }];
  for (const name of ['nats-0', 'nats-1']) {
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace: 'reeve', name, labels },
      spec: { nodeName: 'node', containers },
    };
    await eventually(() => kube.create(pod));
  }
  await setReady('nats-1', 'True');
}

beforeAll(async () => {
  const { env } = process;
  const { signal } = lifetime;
  const stateDir = await mkdtemp(path.join(tmpdir(), 'reeve-'));
  lifetime.onEnd(() => rm(stateDir, { recursive: true }));
  const programs = await ensurePrograms(['etcd', 'kube-apiserver', 'kube-controller-manager', 'nats-server'], {
    env,
    onProgress() {},
  });
  const stack = await startLocalStack({ stateDir, programs, env, signal, natsUsers: { unused: {} }, onEvent() {} });
  lifetime.onEnd(() => stack.stop());
  const cluster = openCluster(stack);
  lifetime.onEnd(cluster.close);
  kube = cluster.kube;

  const terms = { commonName: 'nats', lifetimeMs: 3_600_000 };
  const authority = await createAuthority({ ...terms, commonName: 'ca' });
  const pair = await issueCertificate(authority, { ...terms, dnsNames: ['localhost'] });
  const file = (name: string) => path.join(stateDir, name);
  await Promise.all([writeFile(file('tls.crt'), pair.certificate), writeFile(file('tls.key'), pair.key)]);
  const [port, monitor] = [await stack.freePort(), await stack.freePort()];
  const flags = {
    addr: '127.0.0.1',
    port,
    http_port: monitor,
    user: 'reader',
    pass: 'secret',
    store_dir: file('js'),
    tlscert: file('tls.crt'),
    tlskey: file('tls.key'),
  };
  const args = ['--jetstream', '--tls', ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)];
  stack.supervise({ name: 'nats-tls', command: programs['nats-server'], args, env });
  const readyUrl = `http://127.0.0.1:${monitor}/healthz`;
  await stack.waitUntilReady('nats-tls', readyUrl);

  const bus = new Bus({
    url: `nats://reader:secret@localhost:${port}`,
    ca: authority.certificate,
    name: 'test',
    log: { info() {}, warn() {} },
  });
  lifetime.onEnd(() => bus.close());
  const store = new RequestStore(bus, { shards: 4, streamMaxMib: 16, natsReplicas: 1 });
  await store.open(signal);
  await inParallel(REQUESTS, 50, (index) => {
    const trigger = { apiVersion: 'v1', kind: 'Namespace', name: `team-${index}` };
    const policy = { kind: 'ClusterPolicy', name: 'a.b' } as const;
    return store.publish(
      { format: 1, id: 'a', createdAt: Date.now(), cause: 'tick', policy, trigger, rules: [] },
      'bulk',
    );
  });

  const kubelet = await startKubeletStandIn(pair, routes.set('reeve/nats-1:14222', port));
  lifetime.onEnd(kubelet.close);
  stack.routeWebhook(KUBELET, [{ port: kubelet.port, readyUrl }]);
  await installBehindService(authority.certificate, kubelet.port);

  const apiVersion = 'client.authentication.k8s.io/v1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: stack.apiServer.token } });
  kubeconfig = await kubeconfigAs(stack.kubeconfig, 'exec', {
    exec: { apiVersion, command: 'echo', args: [credential] },
  });
});
afterAll(() => lifetime.end());

test("reaches NATS with TLS through the API server, with an exec plugin's credentials", async () => {
  const { stdout, ...ran } = await reeve(kubeconfig, 'requests', 'list', '-A', '--policy', 'a.b', '-o', 'name');
  expect(ran).toEqual({ code: 0, stderr: '' });
  expect(new Set(stdout.trim().split('\n')).size).toBe(REQUESTS);
});

test('carries the NATS CLI the same way', async () => {
  const { stdout, ...ran } = await reeve(kubeconfig, 'nats', '--', 'stream', 'info', 'REEVE_UR', '--json');
  expect(ran).toEqual({ code: 0, stderr: '' });
  expect(JSON.parse(stdout).state.messages).toBe(REQUESTS);
});

test('says why it cannot', async () => {
  const failure = async (...args: string[]) => {
    const { code, stderr } = await reeve(kubeconfig, 'requests', 'list', ...args);
    expect(code).toBe(1);
    return stderr;
  };
  routes.clear();
  expect(await failure()).toContain('cannot port-forward to the Pod reeve/nats-1: nothing listens on 14222');
  await setReady('nats-1', 'False');
  expect(await failure()).toContain('the Service reeve/nats has no ready Pod');
  expect(await failure('--install-name', 'other')).toContain('the ConfigMap other/other-endpoints does not exist');
});
