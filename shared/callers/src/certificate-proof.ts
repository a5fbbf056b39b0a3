import { sign, verify, X509Certificate } from 'node:crypto';
import { Refusal } from './refusal.ts';
import type { User } from './reviews.ts';

export interface CertificateProof {
  certificate: string;
  challenge: string;
  signature: string;
}

const CLIENT_AUTH = '1.3.6.1.5.5.7.3.2';

/** What a proof is good for. It is signed too, so that a server cannot have anything else signed, such as a TLS handshake. */
export type Purpose = 'console sign-in' | 'constraints request';

const signedText = (purpose: Purpose, challenge: string): Buffer => Buffer.from(`reeve ${purpose}\n${challenge}`);

export function proveCertificate(
  { certificate, key }: { certificate: string; key: string },
  challenge: string,
  purpose: Purpose = 'console sign-in',
): CertificateProof {
  return { certificate, challenge, signature: sign(null, signedText(purpose, challenge), key).toString('base64') };
}

const isCurrent = ({ validFrom, validTo }: X509Certificate, now: number): boolean =>
  Date.parse(validFrom) <= now && now < Date.parse(validTo);

function signedCertificate(
  { certificate, challenge, signature }: CertificateProof,
  purpose: Purpose,
): X509Certificate | undefined {
  try {
    const parsed = new X509Certificate(certificate);
    return verify(null, signedText(purpose, challenge), parsed.publicKey, Buffer.from(signature, 'base64'))
      ? parsed
      : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Who a client certificate names, read as the API server reads it: the common name is the user, and the organisations
 * are the groups. One of `authorities` must have issued it directly.
 */
export function holderOfCertificate(
  proof: CertificateProof,
  authorities: string,
  now: number,
  purpose: Purpose = 'console sign-in',
): { user: User; until: number } {
  const certificate = signedCertificate(proof, purpose);
  if (!certificate) throw new Refusal(401, 'the signature was not made with the key of that certificate');
  const issued = (authorities.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [])
    .map((pem) => new X509Certificate(pem))
    .some(
      (issuer) => isCurrent(issuer, now) && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey),
    );
  if (!issued) throw new Refusal(401, "the certificate was not issued by this cluster's client authority");
  if (!isCurrent(certificate, now)) throw new Refusal(401, 'the certificate has expired, or is not yet valid');
  const usages = certificate.keyUsage as string[] | undefined;
  if (usages && !usages.includes(CLIENT_AUTH))
    throw new Refusal(401, 'the certificate is not for client authentication');

  const { CN = [], O = [] } = certificate.toLegacyObject().subject as Partial<Record<'CN' | 'O', string | string[]>>;
  const username = [CN].flat().at(-1);
  if (!username) throw new Refusal(401, 'the certificate has no common name');
  return { user: { username, groups: [O, 'system:authenticated'].flat() }, until: Date.parse(certificate.validTo) };
}
