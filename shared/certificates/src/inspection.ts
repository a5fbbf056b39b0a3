import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { KeyPair } from './certificates.ts';

const PEM_BLOCK = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Every certificate in a chain or a bundle, in order. Throws on a block that holds none. */
export function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(PEM_BLOCK) ?? []).map((block) => new X509Certificate(block));
}

/** When the first certificate in the text expires, in milliseconds since the epoch. */
export function expiryOf(pem: string): number {
  return Date.parse(new X509Certificate(pem).validTo);
}

/** Whether an authority in the bundle signed any link of the chain. Dates are not looked at. */
export function isSignedBy(chain: string, bundle: string): boolean {
  const authorities = certificatesIn(bundle);
  return certificatesIn(chain).some((link) => authorities.some(({ publicKey }) => link.verify(publicKey)));
}

/** Throws, naming what is wrong, unless both parts can be read and belong together. */
export function checkKeyPair({ certificate, key }: KeyPair): void {
  if (!new X509Certificate(certificate).checkPrivateKey(createPrivateKey(key)))
    throw new Error('the key does not belong to the certificate');
}

/** Whether `issueCertificate` can sign with this authority's key. */
export function canIssue({ key }: KeyPair): boolean {
  return createPrivateKey(key).asymmetricKeyDetails?.namedCurve === 'prime256v1';
}
