import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const CODE_SIGNING = '1.3.6.1.5.5.7.3.3';
export const TIME_STAMPING = '1.3.6.1.5.5.7.3.8';
const DAY_MS = 86_400_000;

/** Self-signed without an issuer. With `depth` it is an authority, and otherwise for code signing. `extensions` are OIDs with DER. */
export async function certify(name: string, options = {}) {
  const { issuer, depth, publicKey, purpose = CODE_SIGNING, extensions = [] } = options;
  const { from = Date.now() - DAY_MS, to = Date.now() + DAY_MS } = options;
  const keys = await webcrypto.subtle.generateKey(ECDSA, true, ['sign', 'verify']);
  const subject = `CN=${name}, O=Example, ST=WA, C=US`;
  const isAuthority = depth !== undefined;
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: '01',
    subject,
    issuer: issuer?.subject ?? subject,
    notBefore: new Date(from),
    notAfter: new Date(to),
    publicKey: publicKey ? new x509.PublicKey(publicKey) : keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    signingAlgorithm: ECDSA,
    extensions: [
      new x509.BasicConstraintsExtension(isAuthority, depth, true),
      new x509.KeyUsagesExtension(
        isAuthority ? x509.KeyUsageFlags.keyCertSign : x509.KeyUsageFlags.digitalSignature,
        true,
      ),
      ...(isAuthority ? [] : [new x509.ExtendedKeyUsageExtension([purpose])]),
      ...extensions.map(([oid, value]) => new x509.Extension(oid, false, value)),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { subject, keys, key, pem: `${certificate.toString('pem')}\n`, der: Buffer.from(certificate.rawData) };
}
