import { once } from 'node:events';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { afterAll, expect, test } from 'vitest';
import { createAdvisoryServer } from './server.ts';

const lifetimeMs = 3_600_000;
const authority = await createAuthority({ commonName: 'test CA', lifetimeMs });
const serving = await issueCertificate(authority, { commonName: 'test', ipAddresses: ['127.0.0.1'], lifetimeMs });
const advise = async ({ name }) => (name === 'unlucky' ? Promise.reject(new Error('no answer')) : ['mind this']);
const server = createAdvisoryServer(
  serving,
  { advise, isRegistered: (path) => path === '/validate/secret' },
  {
    log: { warn() {} },
    metrics: { counter: () => ({ inc() {} }) },
  },
);
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close().closeAllConnections());

async function call(body, { method = 'POST', type = 'application/json', path = '/validate/secret' } = {}) {
  const target = { host: '127.0.0.1', port: server.address().port, path: `${path}?timeout=5s` };
  const sent = request({ ...target, method, ca: authority.certificate, headers: { 'content-type': type } }).end(body);
  const [response] = await once(sent, 'response');
  return { status: response.statusCode, body: await text(response) };
}

const review = (more = {}) =>
  JSON.stringify({
    request: {
      uid: 'u-1',
      kind: { group: '', version: 'v1', kind: 'Pod' },
      resource: { group: '', version: 'v1', resource: 'pods' },
      operation: 'CREATE',
      userInfo: {},
      object: {},
      ...more,
    },
  });

test.each([
  ['a request', review(), { uid: 'u-1', warnings: ['mind this'] }],
  ['one that gets no advice', review({ name: 'unlucky' }), { uid: 'u-1' }],
  ['a Secret', review({ resource: { group: '', version: 'v1', resource: 'secrets' } }), { uid: 'u-1' }],
  ['one of over 1 MiB', review({ object: { data: 'x'.repeat(2 ** 21) } }), { uid: 'u-1' }],
  ['a body that is no review', '{', { uid: '' }],
])('allows %s', async (_, body, expected) => {
  expect(JSON.parse((await call(body)).body).response).toEqual({ allowed: true, ...expected });
});

test('says what is wrong with another method or type', async () => {
  expect((await call(undefined, { method: 'GET' })).status).toBe(405);
  expect((await call(review(), { type: 'text/plain' })).status).toBe(415);
});

test('tells nothing to a caller who does not know the registered path', async () => {
  expect(await call(review(), { path: '/validate' })).toEqual({
    status: 404,
    body: expect.not.stringContaining('mind'),
  });
});
