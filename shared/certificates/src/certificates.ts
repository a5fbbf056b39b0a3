import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';

/** A certificate and its PKCS #8 private key, both in PEM. */
export interface KeyPair {
  certificate: string;
  key: string;
}

export interface AuthorityOptions {
  commonName: string;
  /** Counted from now. */
  lifetimeMs: number;
}

export interface CertificateOptions extends AuthorityOptions {
  dnsNames?: string[];
  ipAddresses?: string[];
}

const ECDSA_P256 = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const CLOCK_SKEW_MS = 5 * 60_000;

/** Creates a self-signed ECDSA P-256 authority, which can sign certificates but no further authorities. */
export async function createAuthority(options: AuthorityOptions): Promise<KeyPair> {
  const x509 = await loadX509();
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: new x509.Name(distinguishedName(options.commonName)),
    ...validity(options.lifetimeMs),
    keys,
    signingAlgorithm: ECDSA_P256,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return toKeyPair(certificate.toString('pem'), keys.privateKey);
}

/** Issues a certificate with a new key, for TLS servers and clients. The authority's key must be ECDSA P-256. */
export async function issueCertificate(authority: KeyPair, options: CertificateOptions): Promise<KeyPair> {
  const { dnsNames = [], ipAddresses = [] } = options;
  const malformed = ipAddresses.find((address) => !isIP(address));
  if (malformed !== undefined) throw new Error(`${JSON.stringify(malformed)} is not an IP address`);
  const alternativeNames = [
    ...dnsNames.map((value) => ({ type: 'dns' as const, value })),
    ...ipAddresses.map((value) => ({ type: 'ip' as const, value })),
  ];

  const x509 = await loadX509();
  const issuer = new x509.X509Certificate(authority.certificate);
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    subject: new x509.Name(distinguishedName(options.commonName)),
    issuer: issuer.subjectName,
    ...validity(options.lifetimeMs),
    publicKey: keys.publicKey,
    signingKey: await importSigningKey(authority.key),
    signingAlgorithm: ECDSA_P256,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      // Tells apart two authorities of one name, as a trust bundle holds during a rotation.
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...(alternativeNames.length > 0 ? [new x509.SubjectAlternativeNameExtension(alternativeNames)] : []),
    ],
  });
  return toKeyPair(certificate.toString('pem'), keys.privateKey);
}

/** Loaded on demand, since most processes never issue anything. The library needs the Reflect polyfill first. */
async function loadX509(): Promise<typeof import('@peculiar/x509')> {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ECDSA_P256, true, ['sign', 'verify']);
}

function importSigningKey(pem: string): Promise<webcrypto.CryptoKey> {
  const der = createPrivateKey(pem).export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', der, ECDSA_P256, false, ['sign']);
}

/** The typed form: the library would read `#`, quotes and backslashes in a plain string as syntax. */
function distinguishedName(commonName: string): { CN: { utf8String: string }[] }[] {
  return [{ CN: [{ utf8String: commonName }] }];
}

function validity(lifetimeMs: number): { notBefore: Date; notAfter: Date } {
  const now = Date.now();
  return { notBefore: new Date(now - CLOCK_SKEW_MS), notAfter: new Date(now + lifetimeMs) };
}

function toKeyPair(certificate: string, key: webcrypto.CryptoKey): KeyPair {
  return {
    // Ends in a newline, so that certificates can be joined into a bundle.
    certificate: `${certificate.trimEnd()}\n`,
    key: KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
