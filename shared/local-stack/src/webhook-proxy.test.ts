import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { WebhookProxy } from './webhook-proxy.ts';

let folder, proxy;
beforeEach(async () => {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'reeve-'));
  proxy = await WebhookProxy.start(folder);
});
afterEach(async () => {
  await proxy.close();
  fs.rmSync(folder, { recursive: true });
});

async function listen(server) {
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** Answers with its name and what it was sent. `status` is its readiness; with none, the probe gets no answer. */
async function startReplica(name, status) {
  const webhook = net.createServer((socket) => socket.once('data', (data) => socket.end(`${name}:${data}`)));
  const probes = http.createServer((_request, response) => replica.status && response.writeHead(replica.status).end());
  const replica = {
    status,
    webhook,
    port: await listen(webhook),
    readyUrl: `http://127.0.0.1:${await listen(probes)}`,
  };
  return replica;
}

async function connect(target) {
  const request = http.request({ socketPath: proxy.socketPath, method: 'CONNECT', path: target }).end();
  const [{ statusCode }, socket] = await once(request, 'connect');
  return { statusCode, socket };
}

async function call(target = 'hook.localhost:443') {
  const { statusCode, socket } = await connect(target);
  if (statusCode === 200) socket.write('ping');
  return (await text(socket)) || statusCode;
}

test('ready replicas take turns', async () => {
  proxy.route('hook.localhost', [await startReplica('a', 200), await startReplica('b', 200)]);
  expect([await call(), await call(), await call()]).toEqual(['a:ping', 'b:ping', 'a:ping']);
});

test('replicas that are unready, frozen or not listening are passed over', async () => {
  const closed = await startReplica('closed', 200);
  closed.webhook.close();
  const others = [await startReplica('unready', 503), await startReplica('frozen', undefined), closed];
  proxy.route('hook.localhost', [...others, await startReplica('ready', 200)]);
  expect(await Promise.all([call(), call(), call(), call()])).toEqual(Array(4).fill('ready:ping'));
});

test('the answer is 503 until a replica is ready', async () => {
  const replica = await startReplica('a', 503);
  proxy.route('hook.localhost', [replica]);
  expect(await call()).toBe(503);
  replica.status = 200;
  expect(await call()).toBe('a:ping');
});

test('an address with no route is not dialled', async () => {
  const replica = await startReplica('a', 200);
  proxy.route('hook.localhost', [replica]);
  expect(await call(`127.0.0.1:${replica.port}`)).toBe(503);
});

test('a folder too long for a socket works, and closing ends tunnels and leaves nothing', async () => {
  await proxy.close();
  proxy = await WebhookProxy.start(path.join(folder, 'long'.repeat(40)));
  proxy.route('hook.localhost', [await startReplica('a', 200)]);
  expect(await call()).toBe('a:ping');

  const { socket } = await connect('hook.localhost:443');
  await Promise.all([once(socket.resume(), 'close'), proxy.close()]);
  expect(fs.existsSync(path.dirname(proxy.socketPath))).toBe(false);
});
