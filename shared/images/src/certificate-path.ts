import { X509Certificate } from 'node:crypto';
import { X509Certificate as ParsedCertificate } from '@sigstore/core';
import { reading, Refusal } from './refusal.ts';

export const CODE_SIGNING = { oid: '1.3.6.1.5.5.7.3.3', name: 'code signing' };
export const TIME_STAMPING = { oid: '1.3.6.1.5.5.7.3.8', name: 'time stamping' };
const ANY_PURPOSE = '2.5.29.37.0';
const NAME_CONSTRAINTS = '2.5.29.30';
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const MAX_INTERMEDIATES = 10;

/** Sigstore's view of a certificate, which shows the extensions that Node's does not. */
export const parsed = ({ raw }: X509Certificate): ParsedCertificate => ParsedCertificate.parse(Buffer.from(raw));

/** Refuses text that holds none. As in Kyverno, the PEM may be in base64 once more. */
export function certificatesIn(what: string, text: string): [X509Certificate, ...X509Certificate[]] {
  const pem = text.includes('-----') ? text : Buffer.from(text, 'base64').toString();
  const blocks = pem.match(PEM_CERTIFICATE) ?? [];
  const [first, ...rest] = reading(`failed to load ${what}`, () => blocks.map((block) => new X509Certificate(block)));
  if (!first) throw new Refusal(`failed to load ${what}: no certs found in pem file`);
  return [first, ...rest];
}

export function checkValidAt(certificate: X509Certificate, time: Date): void {
  if (parsed(certificate).validForDate(time)) return;
  const span = `from ${certificate.validFrom} to ${certificate.validTo}`;
  throw new Refusal(`certificate has expired or is not yet valid: it is valid ${span}`);
}

export interface PathRules {
  /** A path ends at the first of these that it meets. */
  anchors: readonly X509Certificate[];
  /** Brought by the signature, and trusted for nothing. */
  intermediates: readonly X509Certificate[];
  time: Date;
  purpose: typeof CODE_SIGNING;
}

function checkPath(path: X509Certificate[], { time, purpose }: PathRules): void {
  for (const [depth, certificate] of path.entries()) {
    checkValidAt(certificate, time);
    // Node names the extended key usages so, and leaves them out of a certificate that has none.
    const purposes = certificate.keyUsage as string[] | undefined;
    if (purposes && !purposes.includes(purpose.oid) && !purposes.includes(ANY_PURPOSE))
      throw new Refusal(`a certificate of the chain is not for ${purpose.name}`);
    if (depth === 0) continue;
    const authority = parsed(certificate);
    if ((authority.extBasicConstraints?.pathLenConstraint ?? Infinity) < depth - 1)
      throw new Refusal('the certificate chain is longer than one of its authorities allows');
    if (authority.extension(NAME_CONSTRAINTS) && path[0]?.subjectAltName)
      throw new Refusal('an authority of the certificate chain has name constraints, which Reeve does not evaluate');
  }
}

/** The certificates from `leaf` to an anchor. Refuses unless each is signed by the next, and fit for the purpose then. */
export function trustedPath(leaf: X509Certificate, rules: PathRules): X509Certificate[] {
  const { anchors, intermediates, time } = rules;
  if (intermediates.length > MAX_INTERMEDIATES + 1)
    throw new Refusal(
      `certificate chain too long (${intermediates.length}), maximum allowed is ${MAX_INTERMEDIATES + 1}`,
    );
  const path = [leaf];
  for (let last = leaf; !anchors.some(({ raw }) => raw.equals(last.raw)); path.push(last)) {
    const issuers = [...anchors, ...intermediates].filter(
      (each) => !path.includes(each) && each.ca && last.checkIssued(each) && last.verify(each.publicKey),
    );
    const issuer = issuers.find((each) => parsed(each).validForDate(time)) ?? issuers[0];
    if (!issuer) throw new Refusal('x509: certificate signed by unknown authority');
    last = issuer;
  }
  checkPath(path, rules);
  return path;
}
