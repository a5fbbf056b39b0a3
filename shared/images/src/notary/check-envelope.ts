import { constants, verify, type KeyObject, type X509Certificate } from 'node:crypto';
import * as z from 'zod';
import { CODE_SIGNING, trustedPath } from '../certificate-path.ts';
import { parseJson, Refusal } from '../refusal.ts';
import { stampedTime } from '../timestamps.ts';
import { EXPIRY, SCHEME, type Envelope } from './envelope.ts';

export type TrustStores = { authorities: X509Certificate[]; timestampAuthorities?: X509Certificate[] };

const PAYLOAD_TYPE = 'application/vnd.cncf.notary.payload.v1+json';
const payloadSchema = z.object({ targetArtifact: z.object({ digest: z.string() }) });

/** The specification ties the algorithm to the key, so an envelope cannot choose a weaker one. */
const ALGORITHMS = new Map<string | number | undefined, string>([
  [2048, 'PS256'],
  [3072, 'PS384'],
  [4096, 'PS512'],
  ['prime256v1', 'ES256'],
  ['secp384r1', 'ES384'],
  ['secp521r1', 'ES512'],
]);

function checkSignature({ algorithm, signed, signature }: Envelope, key: KeyObject): void {
  const { modulusLength, namedCurve } = key.asymmetricKeyDetails ?? {};
  if (algorithm !== ALGORITHMS.get(modulusLength ?? namedCurve))
    throw new Refusal(`the signature algorithm ${algorithm} is not the one for the certificate's key`);
  const form = modulusLength ? { padding: constants.RSA_PKCS1_PSS_PADDING } : { dsaEncoding: 'ieee-p1363' as const };
  if (!verify(`sha${algorithm.slice(2)}`, signed, { key, ...form }, signature))
    throw new Refusal('signature is invalid');
}

/** Where a timestamp authority is trusted, a signature must have its stamp. Elsewhere the chain must be valid now. */
function signingTime({ timestamp, signature }: Envelope, { timestampAuthorities }: TrustStores): Date {
  if (!timestampAuthorities) return new Date();
  if (!timestamp) throw new Refusal('no timestamp countersignature was found in the signature envelope');
  return stampedTime(timestamp, signature, timestampAuthorities);
}

/** Notation's strict level, but for revocation. Refuses unless a trusted signer signed `digest`. */
export function checkEnvelope(envelope: Envelope, digest: string, stores: TrustStores): void {
  const [leaf, ...intermediates] = envelope.certificates;
  if (!leaf) throw new Refusal('the signature has no certificate');
  checkSignature(envelope, leaf.publicKey);
  if (envelope.contentType !== PAYLOAD_TYPE) throw new Refusal('the signed payload is not a Notary payload');
  if (envelope.scheme !== 'notary.x509') throw new Refusal(`the signing scheme ${envelope.scheme} is not supported`);
  if (envelope.critical.some((name) => name !== SCHEME && name !== EXPIRY))
    throw new Refusal('the signature has a critical header that needs a verification plugin');
  const time = signingTime(envelope, stores);
  try {
    trustedPath(leaf, { anchors: stores.authorities, intermediates, time, purpose: CODE_SIGNING });
  } catch (cause) {
    throw new Refusal(`signature is not produced by a trusted signer: ${(cause as Error).message}`, { cause });
  }
  if (envelope.expiry && envelope.expiry <= new Date())
    throw new Refusal(`digital signature has expired on ${envelope.expiry.toISOString()}`);
  const claimed = parseJson('the signed payload', payloadSchema, envelope.payload).targetArtifact.digest;
  if (claimed !== digest)
    throw new Refusal(`content descriptor mismatch: the signature is for another image, ${claimed}`);
}
