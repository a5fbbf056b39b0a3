import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { readSettings } from '@reeve/runtime';
import { expect, onTestFinished, test } from 'vitest';
import { OutboundClient, outboundSettings } from './index.ts';

const clientWith = (flags = {}) => new OutboundClient(readSettings(outboundSettings, flags, {}));
const get = (url: string, flags = {}) => clientWith(flags).http({ method: 'GET', url });
const problem = (pattern: RegExp) => ({ problem: expect.stringMatching(pattern) });

const echo: RequestListener = async (request, response) => {
  response.end(JSON.stringify({ url: request.url, ...request.headers, body: await text(request) }));
};

async function serve(listener: RequestListener, server: Server = createServer()) {
  const seen = { connections: 0 };
  server.on('request', listener).on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, seen };
}

const redirectTo = (location: string) => serve((_, response) => response.writeHead(302, { location }).end());

async function echoed(answer: ReturnType<OutboundClient['http']>) {
  return JSON.parse(((await answer) as { body: string }).body);
}

test('posts JSON with headers, and reuses connections', async () => {
  const { url, seen } = await serve(echo);
  const client = clientWith();
  for (let n = 0; n < 6; n++) {
    const answer = client.http({ method: 'POST', url: `${url}/a?b=c`, headers: { 'X-Team': 'red' }, body: { n } });
    expect(await echoed(answer)).toMatchObject({ url: '/a?b=c', 'x-team': 'red', body: `{"n":${n}}` });
  }
  expect(seen.connections).toBeLessThanOrEqual(2);
});

test('asks for the site that the URL names, whatever the headers say', async () => {
  const { url, port } = await serve(echo);
  const answer = clientWith({ httpAllowlist: url }).http({ method: 'GET', url, headers: { Host: 'other.test' } });
  expect(await echoed(answer)).toMatchObject({ host: `127.0.0.1:${port}` });
});

test("sends a URL's user and password as Basic credentials", async () => {
  const { port } = await serve(echo);
  expect(await echoed(get(`http://ada:p%40ss@127.0.0.1:${port}`))).toMatchObject({
    authorization: `Basic ${btoa('ada:p@ss')}`,
  });
});

test('an error status is an answer', async () => {
  const { url } = await serve((_, response) => response.writeHead(503).end('later'));
  expect(await get(url)).toEqual({ status: 503, body: 'later' });
});

test.each(['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]'])('never dials a blocked server as %s', async (host) => {
  const { port, seen } = await serve(echo);
  expect(await get(`http://${host}:${port}`, { httpBlocklist: '127.0.0.0/8' })).toEqual(problem(/on the blocklist/));
  expect(seen.connections).toBe(0);
});

test('checks each redirect against both lists', async () => {
  const target = await serve(echo);
  const { url } = await redirectTo(`http://localhost:${target.port}/moved`);
  expect(await get(url, { httpBlocklist: 'localhost' })).toEqual(problem(/on the blocklist/));
  expect(await get(url, { httpAllowlist: url })).toEqual(problem(/no matching allowlist entry/));
  expect(target.seen.connections).toBe(0);
  expect(await echoed(get(url))).toMatchObject({ url: '/moved' });
});

test('drops credentials on a redirect to another origin, and gives up on a loop', async () => {
  const { url } = await redirectTo((await serve(echo)).url);
  const headers = { Authorization: 'Bearer mine', 'X-Team': 'red' };
  const received = await echoed(clientWith().http({ method: 'GET', url, headers }));
  expect([received.authorization, received['x-team']]).toEqual([undefined, 'red']);
  expect(await get((await redirectTo('/again')).url)).toEqual(problem(/^Redirect loop/));
});

test('refuses an answer past the size limit', async () => {
  const { url } = await serve((_, response) => response.end('x'.repeat(101)));
  expect(await get(url, { maxApiCallResponseLength: '100' })).toEqual(problem(/response length of 100$/));
  expect(await get(url, { maxApiCallResponseLength: '101' })).toMatchObject({ status: 200 });
});

test('gives up on an answer that never ends', async () => {
  const { url } = await serve((_, response) => response.write('x'));
  expect(await get(url, { apiCallTimeout: '50ms' })).toEqual({ problem: `no answer from ${url} within 50 ms` });
});

test("rejects when the caller's signal ends the wait", async () => {
  const caller = new AbortController();
  const { url } = await serve(() => caller.abort(new Error('review over')));
  await expect(clientWith().http({ method: 'GET', url }, caller.signal)).rejects.toThrow('review over');
});

test('trusts a private authority only through caBundle, or for a request that skips the check', async () => {
  const authority = await createAuthority({ commonName: 'ca', lifetimeMs: 60_000 });
  const leaf = await issueCertificate(authority, { commonName: 'svc', lifetimeMs: 60_000, ipAddresses: ['127.0.0.1'] });
  const { port } = await serve(echo, createTlsServer({ cert: leaf.certificate, key: leaf.key }));
  const call = { method: 'GET', url: `https://127.0.0.1:${port}` } as const;
  const client = clientWith();
  expect(await client.http({ ...call, caBundle: authority.certificate })).toMatchObject({ status: 200 });
  expect(await client.send({ ...call, insecureSkipVerify: true })).toMatchObject({ status: 200 });
  expect(await client.http(call)).toEqual(problem(/certificate/));
  expect(await client.http({ ...call, caBundle: 'junk' })).toEqual(problem(/PEM CA bundle/));
});

test('a namespaced policy calls out only where the install allows it', async () => {
  const call = { method: 'GET', url: (await serve(echo)).url, namespaced: true } as const;
  expect(await clientWith().http(call)).toEqual(problem(/not allowed in namespaced policies/));
  expect(await clientWith({ allowHttpInNamespacedPolicies: 'true' }).http(call)).toMatchObject({ status: 200 });
});

test('sends the token only to a call that asks for it and has none', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'reeve-outbound-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'token'), 'scoped\n');
  const client = clientWith({ apiCallTokenFile: join(folder, 'token') });
  const { url } = await serve(echo);
  const sent = async (call: object) => (await echoed(client.http({ method: 'GET', url, ...call }))).authorization;
  expect(await sent({ identify: true })).toBe('Bearer scoped');
  expect(await sent({ identify: true, headers: { Authorization: 'Basic own' } })).toBe('Basic own');
  expect(await sent({})).toBeUndefined();
});

test.each(['file:///name', 'no url'])('refuses %s', async (url) => {
  expect(await get(url)).toEqual(problem(/^invalid URL/));
});
