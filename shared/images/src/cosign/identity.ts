import type { X509Certificate } from 'node:crypto';
import type { CosignSigner, Identity } from '@reeve/engine';
import { compileWildcard } from '@reeve/wildcard';
import type { X509Certificate as ParsedCertificate } from '@sigstore/core';
import { RE2JS } from 're2js';
import { parsed } from '../certificate-path.ts';
import { reading, Refusal, sift } from '../refusal.ts';

const FULCIO = '1.3.6.1.4.1.57264.1';
/** Fulcio's first six extensions, in the order of their numbers. They hold bare text, and the later ones a UTF8String. */
const EXTENSION_NAMES = [
  'oidcIssuer',
  'githubWorkflowTrigger',
  'githubWorkflowSha',
  'githubWorkflowName',
  'githubWorkflowRepository',
  'githubWorkflowRef',
];
/** The tags of an e-mail address, a DNS name and a URI among a certificate's alternative names. */
const TEXT_NAMES = [1, 2, 6];

function extensionOf(certificate: ParsedCertificate, key: string): string | undefined {
  const number = key.startsWith(`${FULCIO}.`) ? Number(key.slice(FULCIO.length + 1)) : EXTENSION_NAMES.indexOf(key) + 1;
  if (!(number > 0)) throw new Refusal(`invalid certificate extension ${key}`);
  const extension = certificate.extension(`${FULCIO}.${number}`);
  return (number <= EXTENSION_NAMES.length ? extension : extension?.valueObj.subs[0])?.value.toString();
}

function subjectsOf(certificate: ParsedCertificate): string[] {
  const extension = certificate.extSubjectAltName;
  const names = extension?.valueObj.subs[0]?.subs ?? [];
  const texts = names.filter(({ tag }) => TEXT_NAMES.some((number) => tag.isContextSpecific(number)));
  const username = extension?.otherName(`${FULCIO}.7`);
  return [...texts.map(({ value }) => value.toString()), ...(username ? [username] : [])];
}

function finds(what: string, pattern: string, text: string): boolean {
  return reading(`invalid regexp for ${what}`, () => RE2JS.compile(pattern))
    .matcher(text)
    .find();
}

function checkOne(certificate: ParsedCertificate, identity: Identity, wildcards: boolean): void {
  const { subject, subjectRegExp, issuer, issuerRegExp } = identity;
  const fits = (wanted: string, text: string): boolean => (wildcards ? compileWildcard(wanted)(text) : wanted === text);
  const subjects = subjectsOf(certificate);
  const isSubject = (name: string): boolean =>
    (!!subject && fits(subject, name)) || (!!subjectRegExp && finds('subject', subjectRegExp, name));
  if ((subject || subjectRegExp) && !subjects.some(isSubject))
    throw new Refusal(`subject mismatch: expected ${subject || subjectRegExp}, received ${subjects.join(', ')}`);
  const own = extensionOf(certificate, `${FULCIO}.8`) ?? extensionOf(certificate, 'oidcIssuer') ?? '';
  if (issuer && !fits(issuer, own)) throw new Refusal(`issuer mismatch: expected ${issuer}, received ${own}`);
  if (issuerRegExp && !finds('issuer', issuerRegExp, own))
    throw new Refusal(`issuer mismatch: expected ${issuerRegExp}, received ${own}`);
}

/** Refuses a certificate that was not issued to whom the signer names. */
export function checkIdentity(
  leaf: X509Certificate,
  { identities = [], extensions = {}, wildcards }: CosignSigner,
): void {
  const certificate = parsed(leaf);
  const { passed, reasons } = sift(identities, (identity) => checkOne(certificate, identity, wildcards ?? false));
  if (identities.length > 0 && passed.length === 0) throw new Refusal(reasons);
  for (const [key, wanted] of Object.entries(extensions)) {
    const value = extensionOf(certificate, key) ?? '';
    if (!compileWildcard(wanted)(value))
      throw new Refusal(`extension mismatch: expected ${wanted} for key ${key}, received ${value}`);
  }
}
