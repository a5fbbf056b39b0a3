import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

/** Self-signed without an issuer. With `depth` it is an authority, and otherwise for code signing. */
export async function certify(name: string, { issuer, depth, days = 1, purpose = x509.ExtendedKeyUsage.codeSigning } = {}) {
  const keys = await webcrypto.subtle.generateKey(ECDSA, true, ['sign', 'verify']);
  const subject = `CN=${name}, O=Example, ST=WA, C=US`;
  const isAuthority = depth !== undefined;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer?.subject ?? subject,
    notBefore: new Date(Date.now() - 2 * DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    signingAlgorithm: ECDSA,
    extensions: [
      new x509.BasicConstraintsExtension(isAuthority, depth, true),
      new x509.KeyUsagesExtension(isAuthority ? x509.KeyUsageFlags.keyCertSign : x509.KeyUsageFlags.digitalSignature, true),
      ...(isAuthority ? [] : [new x509.ExtendedKeyUsageExtension([purpose])]),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { subject, keys, key, pem: `${certificate.toString('pem')}\n`, der: Buffer.from(certificate.rawData) };
}
