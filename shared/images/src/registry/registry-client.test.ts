import { once } from 'node:events';
import { createServer } from 'node:http';
import { outboundSettings } from '@reeve/outbound';
import { readSettings } from '@reeve/runtime';
import { expect, onTestFinished, test } from 'vitest';
import { registrySettings } from '../settings.ts';
import { RegistryClient } from './registry-client.ts';

async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** Asks `registry` for a blob, with so many pull Secrets that are all good for it. */
function ask(registry, secretCount = 1) {
  const flags = { registryTimeout: '30s', registryCredentialHelpers: '' };
  const settings = readSettings({ ...outboundSettings, ...registrySettings }, flags, {});
  const data = { '.dockerconfigjson': btoa(JSON.stringify({ auths: { [registry]: { auth: btoa('robot:sesame') } } })) };
  const client = new RegistryClient({ settings, env: {}, readSecret: async () => ({ data }) });
  const secrets = Array.from({ length: secretCount }, (_, i) => ({ name: `pull-${i}` }));
  return client.open({ registry, repository: 'a' }, { secrets })('blobs/b');
}

test("a host that a registry redirects to cannot ask for the registry's credentials", async () => {
  const heard = [];
  const storage = await serve(({ headers }, response) => {
    heard.push(headers.authorization);
    response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${headers.host}/token"` }).end();
  });
  const registry = await serve((_, response) => response.writeHead(307, { location: `http://${storage}/b` }).end());
  await expect(ask(registry)).rejects.toThrow(`redirects to http://${storage}, which refused`);
  expect(heard).toEqual([undefined]);
});

test('a registry that asks for credentials gets them, and the host that it then redirects to does not', async () => {
  const storage = await serve(({ headers }, response) => response.end(headers.authorization ?? 'none'));
  const registry = await serve(({ headers }, response) =>
    headers.authorization
      ? response.writeHead(307, { location: `http://${storage}/b` }).end()
      : response.writeHead(401, { 'www-authenticate': 'Basic' }).end(),
  );
  expect((await ask(registry, 50)).body.toString()).toBe('none');
  await expect(ask(registry, 51)).rejects.toThrow('more than 50 pull Secrets');
});
