import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import tls from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueCertificate } from './index.ts';

const HOUR = 3_600_000;
const newAuthority = () => createAuthority({ commonName: 'test-ca', lifetimeMs: 2 * HOUR });

async function handshake({ certificate, key }, clientOptions) {
  const server = tls.createServer({ cert: certificate, key }, (socket) => socket.end()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const client = tls.connect({ host: '127.0.0.1', port: server.address().port, ...clientOptions });
  try {
    await once(client, 'secureConnect');
    return client.authorized;
  } finally {
    client.destroy();
  }
}

test('a TLS client trusts an issued certificate for its names, and through its authority only', async () => {
  const [authority, namesake] = [await newAuthority(), await newAuthority()];
  const names = { dnsNames: ['hook.reeve.svc'], ipAddresses: ['127.0.0.1'] };
  const issued = await issueCertificate(authority, { commonName: 'hook', ...names, lifetimeMs: HOUR });
  const ca = authority.certificate;

  expect(await handshake(issued, { ca })).toBe(true);
  expect(await handshake(issued, { ca: namesake.certificate + ca, servername: 'hook.reeve.svc' })).toBe(true);
  await expect(handshake(issued, { ca, servername: 'other.reeve.svc' })).rejects.toThrow(/altnames/);
  await expect(handshake(issued, { ca: namesake.certificate })).rejects.toThrow(/unable to verify/);
});

test('an issued certificate is a backdated P-256 leaf with the lifetime asked for', async () => {
  const before = Date.now();
  const issued = await issueCertificate(await newAuthority(), { commonName: 'hook', lifetimeMs: HOUR });
  const after = Date.now();
  const certificate = new X509Certificate(issued.certificate);

  expect(certificate.ca).toBe(false);
  expect(certificate.publicKey.asymmetricKeyDetails).toEqual({ namedCurve: 'prime256v1' });
  expect(certificate.checkPrivateKey(createPrivateKey(issued.key))).toBe(true);
  expect(Date.parse(certificate.validFrom)).toBeLessThanOrEqual(after - 5 * 60_000);
  expect(Date.parse(certificate.validTo)).toBeGreaterThan(before + HOUR - 1000);
  expect(Date.parse(certificate.validTo)).toBeLessThanOrEqual(after + HOUR);
});

test.each(['a,O=system:masters', '#0c0161', '"quoted"'])('the common name %s stays text', async (commonName) => {
  const { certificate } = await createAuthority({ commonName, lifetimeMs: HOUR });
  expect({ ...new X509Certificate(certificate).toLegacyObject().subject }).toEqual({ CN: commonName });
});

test('a malformed IP address is refused by name', async () => {
  const options = { commonName: 'hook', ipAddresses: ['localhost'], lifetimeMs: HOUR };
  await expect(issueCertificate(await newAuthority(), options)).rejects.toThrow('"localhost" is not an IP address');
});
