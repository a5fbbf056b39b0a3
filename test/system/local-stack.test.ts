import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { ensurePrograms, readStackFile, startLocalStack } from '@reeve/local-stack';
import { connect } from 'nats';
import { expect, onTestFinished, test } from 'vitest';

const SERVERS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'nats-server'];
const programs = await ensurePrograms([...SERVERS, 'kubectl'], { env: process.env, onProgress() {} });
const natsUsers = { admin: {}, viewer: { publish: [], subscribe: ['public.>'] } };

const eventually = (read) => expect.poll(read, { timeout: 60_000 });

/** With spaces, and too long to hold a Unix socket. */
function newStateDir() {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'reeve-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return path.join(root, 'a long name '.repeat(10), 'state');
}

async function start(stateDir, overrides = {}) {
  const defaults = { programs, env: process.env, natsUsers, onEvent() {}, signal: new AbortController().signal };
  const stack = await startLocalStack({ stateDir, ...defaults, ...overrides });
  onTestFinished(() => stack.stop());
  return stack;
}

async function kubectl(kubeconfig, args, input?) {
  const cache = path.join(path.dirname(kubeconfig), 'kubectl-cache');
  const run = promisify(execFile)(programs.kubectl, [`--kubeconfig=${kubeconfig}`, `--cache-dir=${cache}`, ...args]);
  run.child.stdin.end(input && JSON.stringify(input));
  return (await run).stdout.trim();
}

async function withNats(url, work) {
  const { host, username, password } = new URL(url);
  const credentials = username ? { user: username, pass: password } : {};
  const connection = await connect({ servers: host, ...credentials, reconnect: false });
  return work(connection).finally(() => connection.close());
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Registers, by Service, a webhook that refuses every new Secret. */
async function refuseSecrets(stack) {
  const authority = await createAuthority({ commonName: 'hook-ca', lifetimeMs: 3_600_000 });
  const names = { commonName: 'hook', dnsNames: ['hook.default.svc'] };
  const { certificate, key } = await issueCertificate(authority, { ...names, lifetimeMs: 3_600_000 });
  const server = https.createServer({ cert: certificate, key }, async (request, response) => {
    const { apiVersion, kind, request: review } = await json(request);
    const verdict = { uid: review.uid, allowed: false, status: { message: 'no secrets here' } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response: verdict }));
  });
  const [port, probePort] = [await stack.freePort(), await stack.freePort()];
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const readyUrl = `http://127.0.0.1:${probePort}`;
  const args = ['-e', `require('http').createServer((_, reply) => reply.end()).listen(${probePort}, '127.0.0.1')`];
  stack.supervise({ name: 'hook', command: process.execPath, args, env: {}, addresses: { http: readyUrl } });
  stack.routeWebhook('hook.localhost', [{ port, readyUrl }]);
  await stack.waitUntilReady('hook', readyUrl);

  await kubectl(stack.kubeconfig, ['create', 'service', 'externalname', 'hook', '--external-name=hook.localhost']);
  await kubectl(stack.kubeconfig, ['create', '-f', '-'], {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'hook' },
    webhooks: [
      {
        name: 'hook.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { namespace: 'default', name: 'hook' }, caBundle: btoa(authority.certificate) },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE'] }],
      },
    ],
  });
}

test('a stack serves, heals, keeps its folder to itself, stops cleanly and starts again with its data', async () => {
  const stateDir = newStateDir();
  const stackFile = path.join(stateDir, 'stack.json');
  const pids = async () => Object.fromEntries((await readStackFile(stackFile)).processes.map((p) => [p.name, p.pid]));
  const stack = await start(stateDir);
  const admin = (...args) => kubectl(stack.kubeconfig, args);
  await stack.publish({ nats: { url: stack.natsUrl('viewer') } });
  expect(Object.keys(await pids()).sort()).toEqual(SERVERS);
  expect([stateDir, stackFile, stack.kubeconfig].map((file) => fs.statSync(file).mode & 0o777)).toEqual([
    0o700, 0o600, 0o600,
  ]);
  await expect(start(stateDir)).rejects.toThrow('is in use by another stack');

  // RBAC binds, and webhooks are reached through their Service.
  const accountToken = await admin('create', 'token', 'default');
  const account = await stack.writeKubeconfig('account', accountToken);
  await expect(kubectl(account, ['get', 'pods'])).rejects.toThrow(/serviceaccount:default:default" cannot list/);
  await refuseSecrets(stack);
  const createSecret = () => admin('create', 'secret', 'generic', 'a', '--dry-run=server').catch(String);
  await eventually(createSecret).toContain('no secrets here');

  // NATS needs credentials, and holds users to their lists.
  const { host } = new URL(stack.natsUrl('admin'));
  await expect(withNats(`nats://${host}`, async () => {})).rejects.toThrow(/Authorization Violation/);
  const request = (connection) => connection.request('public.news', '', { noMux: true, reply: 'public.reply' });
  await expect(withNats(stack.natsUrl('viewer'), request)).rejects.toThrow(/Permissions Violation for Publish/);

  const bucket = (connection) => connection.jetstream().views.kv('kept');
  const large = 'x'.repeat(4 * 1024 * 1024);
  await withNats(stack.natsUrl('admin'), async (connection) => (await bucket(connection)).put('key', large));
  await admin('create', 'configmap', 'kept', '--from-literal=key=value');

  const before = await pids();
  for (const name of ['etcd', 'nats-server', 'hook']) {
    process.kill(before[name], 'SIGKILL');
    await eventually(async () => (await pids())[name]).not.toBe(before[name]);
  }
  await eventually(createSecret).toContain('no secrets here');
  const running = Object.values(await pids());
  expect(running.filter(isAlive)).toHaveLength(5);

  await Promise.all([stack.stop(), stack.stop()]);
  expect(running.filter(isAlive)).toEqual([]);
  expect(fs.existsSync(stackFile)).toBe(false);

  const again = await start(stateDir);
  expect(again.apiServer.token).toBe(stack.apiServer.token);
  expect(new URL(again.natsUrl('admin')).password).toBe(new URL(stack.natsUrl('admin')).password);
  expect(await kubectl(again.kubeconfig, ['get', 'configmap', 'kept', '-o=jsonpath={.data.key}'])).toBe('value');
  const sameAccount = await again.writeKubeconfig('account', accountToken);
  await expect(kubectl(sameAccount, ['get', 'pods'])).rejects.toThrow(/serviceaccount:default:default" cannot list/);
  const kept = await withNats(again.natsUrl('admin'), async (connection) => (await bucket(connection)).get('key'));
  expect(kept.length).toBe(large.length);
});

test('an abort during start-up stops what was started', async () => {
  const interrupt = new AbortController();
  const started = [];
  const onEvent = ({ name, pid }) => {
    started.push(pid);
    if (name === 'nats-server') interrupt.abort(new Error('interrupted'));
  };
  await expect(start(newStateDir(), { onEvent, signal: interrupt.signal })).rejects.toThrow('interrupted');
  expect(started.map(isAlive)).toEqual([false, false, false]);
});
