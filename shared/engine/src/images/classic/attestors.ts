import type { AttestorSetSpec, AttestorSpec, ImageVerification } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { Frame } from '../../evaluation/frame.ts';
import type { Eventually } from '../../lookups.ts';
import { publicKeyOf } from '../public-keys.ts';
import type { CosignSigner, SignatureAnswer, SignatureQuestion, Signer } from '../registry.ts';
import { keyReferenceOf } from './current-form.ts';

/** One image before one entry of `verifyImages`. */
export interface Inquiry {
  frame: Frame;
  entry: ImageVerification;
  question: Omit<SignatureQuestion, 'signer' | 'attestation'>;
  /** Set once an answer has come from memory. */
  restsOnMemory?: true;
}

/** What one attestor comes to. `path` names it in messages. A refusal is its text. */
export type Trial = (attestor: AttestorSpec, path: string) => Promise<string | undefined>;

export type Tally = { verified: number; required: number; reasons: string };

const END_OF_KEY = /(?<=-----END PUBLIC KEY-----)/;

export function fieldOf({ keys, certificates, keyless }: AttestorSpec, { type }: ImageVerification): string {
  if (type === 'Notary') return '';
  return (keys && '.keys') ?? (certificates && '.certificates') ?? (keyless && '.keyless') ?? '';
}

function credentialOf({ keys, certificates, keyless }: AttestorSpec, key: string | undefined): Partial<CosignSigner> {
  if (keys)
    return { key, hash: keys.signatureAlgorithm === 'sha256' ? undefined : keys.signatureAlgorithm || undefined };
  if (certificates) {
    const { cert = '', certChain } = certificates;
    return { certificate: cert === '' && certChain ? undefined : cert, roots: certChain };
  }
  // With no attestor, an attestation needs a certificate of the trusted root, issued to anyone.
  if (!keyless) return { ignoreSct: true };
  const { issuer, issuerRegExp, subject, subjectRegExp, roots, additionalExtensions: extensions } = keyless;
  return { roots, extensions, identities: [{ issuer, issuerRegExp, subject, subjectRegExp }] };
}

function signerOf(attestor: AttestorSpec, entry: ImageVerification, key: string | undefined): Signer {
  const { keys, certificates, keyless } = attestor;
  const repository = attestor.repository || entry.repository;
  if (entry.type === 'Notary')
    return {
      type: 'notary',
      repository,
      certificates: `${certificates?.cert ?? ''}\n${certificates?.certChain ?? ''}`,
    };
  const { rekor, ctlog } = keys ?? certificates ?? keyless ?? {};
  const own = credentialOf(attestor, key);
  return {
    type: 'cosign',
    accepts: entry.type === 'SigstoreBundle' ? 'bundles' : 'signatures',
    wildcards: entry.type !== 'SigstoreBundle',
    repository,
    annotations: attestor.annotations ?? entry.annotations,
    ignoreTlog: rekor?.ignoreTlog,
    rekorKey: rekor?.pubkey,
    ignoreSct: ctlog?.ignoreSCT,
    ctKey: ctlog?.pubkey,
    tsaChain: ctlog?.tsaCertChain,
    ...own,
    hash: own.hash ?? (attestor.signatureAlgorithm || undefined),
    roots: own.roots || (certificates ? undefined : entry.roots),
  };
}

/** Gives what the attestor has attested of that type, or why it has not signed. */
export async function ask(
  inquiry: Inquiry,
  attestor: AttestorSpec,
  attestation?: string,
): Promise<JsonObject[] | string> {
  const { frame, entry, question } = inquiry;
  const answer: Eventually<SignatureAnswer> = frame.step('attestor', ({ cluster }) => {
    const key = attestor.keys && publicKeyOf(keyReferenceOf(attestor.keys), cluster);
    if (typeof key === 'object') return key;
    return cluster.verify({ ...question, signer: signerOf(attestor, entry, key), attestation });
  });
  const given = await answer;
  if (given.remembered) inquiry.restsOnMemory = true;
  return 'problem' in given ? given.problem : given.statements;
}

/** Several keys in one entry count as so many entries. */
export function withKeysApart(set: AttestorSetSpec): AttestorSetSpec {
  const entries = set.entries?.flatMap((entry) => {
    const { keys } = entry;
    const blocks = keys?.publicKeys?.split(END_OF_KEY).filter((block) => END_OF_KEY.test(block)) ?? [];
    return keys && blocks.length > 1
      ? blocks.map((publicKeys) => ({ ...entry, keys: { ...keys, publicKeys } }))
      : entry;
  });
  return { ...set, entries };
}

export function describeShortfall({ verified, required, reasons }: Tally): string {
  return verified > 0 ? `${reasons}; only ${verified} of the ${required} required attestors verified` : reasons;
}

/** Whitespace is left out, since it differs between two copies of one PEM. */
const likenessOf = (entry: AttestorSpec): string =>
  JSON.stringify(entry, (_, value: unknown) => (typeof value === 'string' ? value.replace(/\s/g, '') : value));

/** Tries the entries side by side. One that could not be asked matters only if it could have made up the count. */
export async function tally({ count, entries = [] }: AttestorSetSpec, path: string, trial: Trial): Promise<Tally> {
  const likenesses = count ? entries.map(likenessOf) : [];
  const settled = await Promise.allSettled(
    entries.map(async (entry, i) => {
      const own = `${path}.entries[${i}]`;
      const first = likenesses.indexOf(likenesses[i] ?? '');
      if (count && first < i) return `${own}: it repeats entries[${first}], which counts once`;
      if (!entry.attestor) return trial(entry, own);
      const nested = await tally(withKeysApart(entry.attestor), `${own}.attestor`, trial);
      return nested.verified >= nested.required ? undefined : describeShortfall(nested);
    }),
  );
  const required = Math.max(count ?? entries.length, 1);
  const refusals = settled.flatMap((each) => (each.status === 'fulfilled' ? (each.value ?? []) : []));
  const faults = settled.filter((each) => each.status === 'rejected');
  const verified = entries.length - refusals.length - faults.length;
  if (verified < required && verified + faults.length >= required) throw faults[0]?.reason as Error;
  return { verified, required, reasons: refusals.join('; ') };
}
