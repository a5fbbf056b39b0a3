import { createPublicKey, type KeyObject } from 'node:crypto';
import { memberAt } from '@reeve/json';
import type { ClusterView } from '../evaluation/cluster-view.ts';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import { NO_KMS, SECRET_SCHEME, secretNamed } from './access.ts';

/** Where `cosign generate-key-pair k8s://…` puts the public key. */
const SECRET_ENTRY = 'cosign.pub';

export const HASHES = ['', 'sha224', 'sha256', 'sha384', 'sha512'];

export const isKmsKey = (reference: string): boolean =>
  /^\s*\w+:\/\//.test(reference) && !reference.trim().startsWith(SECRET_SCHEME);

/** The `NAMESPACE/NAME` in a reference to a Secret. */
export function secretIn(reference: string): string[] {
  return reference.trim().startsWith(SECRET_SCHEME) ? [reference.trim().slice(SECRET_SCHEME.length)] : [];
}

/** The PEM that `reference` is, or that the Secret which it names holds. Without that Secret, nothing is verified. */
export function publicKeyOf(reference: string, cluster: ClusterView): string | { problem: string } {
  if (isKmsKey(reference)) throw new EvaluationError(NO_KMS);
  const [text] = secretIn(reference);
  if (text === undefined) return reference;
  const { namespace, name } = secretNamed(text, cluster.home);
  if (!namespace) throw new EvaluationError(`${reference} must be of the form ${SECRET_SCHEME}NAMESPACE/NAME`);
  const secret = cluster.get({ apiVersion: 'v1', kind: 'Secret', namespace, name });
  const encoded = memberAt(secret, 'data', SECRET_ENTRY);
  if (typeof encoded === 'string') return Buffer.from(encoded, 'base64').toString();
  const reason = secret ? `it has no ${SECRET_ENTRY}` : `secrets "${name}" not found`;
  return { problem: `failed to load public key from ${reference}: ${reason}` };
}

/** Only a public key is taken, though Node would also derive one from a private key. Throws for anything else. */
export function parsePublicKey(pem: string): KeyObject {
  const [block] = /-----BEGIN (RSA )?PUBLIC KEY-----[^-]+-----END (RSA )?PUBLIC KEY-----/.exec(pem) ?? [];
  if (!block) throw new Error('it holds no public key');
  return createPublicKey(block.replace(/^[ \t]+/gm, ''));
}
