import { verify, type KeyObject, type X509Certificate } from 'node:crypto';
import type { CosignSigner, SignatureQuestion } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { verifySCTs } from '@sigstore/verify/dist/key/sct.js';
import { certificatesIn, checkValidAt, CODE_SIGNING, parsed, trustedPath } from '../certificate-path.ts';
import { reading, Refusal, sift } from '../refusal.ts';
import { claimIn, type Claim } from './claim.ts';
import type { Evidence } from './evidence.ts';
import type { Found } from './gather.ts';
import { checkIdentity } from './identity.ts';
import { publicKeyIn, type Trust } from './trust.ts';
import { witnessedTimes } from './witnesses.ts';

const SIGNATURE_PREDICATE = 'https://sigstore.dev/cosign/sign/v1';
/** cosign 3 picks the hash by the curve, where cosign 2 took SHA-256 for all. */
const CURVE_HASHES = new Map([
  ['secp384r1', 'sha384'],
  ['secp521r1', 'sha512'],
]);

/** A claim whose signature holds, with the certificate that it was made under, if any. */
type Verified = Claim & Pick<Evidence, 'layout'> & { certificate?: X509Certificate };

function checkSignature({ signed, signature }: Evidence, key: KeyObject, hash = 'sha256'): void {
  const ofCurve = hash === 'sha256' ? CURVE_HASHES.get(key.asymmetricKeyDetails?.namedCurve ?? '') : undefined;
  const hashes = key.asymmetricKeyType === 'ed25519' ? [null] : [hash, ...(ofCurve ? [ofCurve] : [])];
  if (hashes.some((each) => verify(each, signed, key, signature))) return;
  throw new Refusal('invalid signature when validating ASN.1 encoded signature: it was not made with this key');
}

function checkIssuance([leaf, issuer = leaf]: X509Certificate[], signer: CosignSigner, trust: Trust): void {
  if (signer.ignoreSct || !leaf || !issuer) return;
  const stamps = reading("the certificate's SCT", () => verifySCTs(parsed(leaf), parsed(issuer), trust.ctlogs));
  if (stamps.length === 0) throw new Refusal('certificate does not include required embedded SCT');
}

/** The key that the policy itself gives, if it gives one. */
function pinnedKeyOf(signer: CosignSigner, trust: Trust): KeyObject | undefined {
  if (signer.key !== undefined) return publicKeyIn('public key', signer.key);
  if (signer.certificate === undefined) return undefined;
  const [leaf] = certificatesIn('certificate', signer.certificate);
  if (signer.roots) {
    const time = parsed(leaf).notBefore;
    const path = trustedPath(leaf, {
      anchors: trust.authoritiesAt(time),
      intermediates: [],
      time,
      purpose: CODE_SIGNING,
    });
    checkIssuance(path, signer, trust);
  }
  return leaf.publicKey;
}

/** With no witness to say when it was used, a certificate has to be valid now. */
function checkSigner(
  evidence: Evidence,
  signer: CosignSigner,
  trust: Trust,
  pinned?: KeyObject,
): X509Certificate | undefined {
  const [leaf, ...intermediates] = evidence.certificates;
  const key = pinned ?? leaf?.publicKey;
  if (!key) throw new Refusal('no certificate found on signature');
  checkSignature(evidence, key, signer.hash);
  const witnessed = witnessedTimes(evidence, signer, trust);
  if (!leaf || signer.key !== undefined) return undefined;
  for (const time of witnessed.length > 0 ? witnessed : [new Date()]) {
    if (pinned) checkValidAt(leaf, time);
    else {
      const path = trustedPath(leaf, {
        anchors: trust.authoritiesAt(time),
        intermediates,
        time,
        purpose: CODE_SIGNING,
      });
      checkIssuance(path, signer, trust);
    }
  }
  return pinned ? undefined : leaf;
}

function checkWho({ certificate, annotations }: Verified, signer: CosignSigner): void {
  if (certificate) checkIdentity(certificate, signer);
  if (Object.entries(signer.annotations ?? {}).some(([key, value]) => annotations[key] !== value))
    throw new Refusal('no signature matched the required annotations');
}

/** The words with which Kyverno begins, which people's tests match on. */
function unmatched({ accepts }: CosignSigner, attestation: string | undefined, reasons: string): Refusal {
  const ofSignatures = reasons ? 'no matching signatures' : 'no signatures found';
  const ofCosign = attestation === undefined ? ofSignatures : 'no matching attestations';
  const opening =
    accepts === 'bundles' ? 'sigstore bundle verification failed: no matching signatures found' : ofCosign;
  const absence = opening === 'no signatures found' ? '' : 'the image has none';
  return new Refusal([opening, reasons || absence].filter(Boolean).join(': '));
}

/** The statements of the type in question that the signer made about the image. Refuses unless it signed something. */
export function verifyCosign(
  found: Found,
  { digest, attestation }: Pick<SignatureQuestion, 'digest' | 'attestation'>,
  signer: CosignSigner,
  trust: Trust,
): JsonObject[] {
  const pinned = pinnedKeyOf(signer, trust);
  const inLayout = found.filter(
    (each) => each instanceof Refusal || signer.accepts !== 'bundles' || each.layout === 'bundle',
  );
  const { passed, reasons } = sift(inLayout, (evidence): Verified => {
    const certificate = checkSigner(evidence, signer, trust, pinned);
    return { ...claimIn(evidence, digest), certificate, layout: evidence.layout };
  });
  const isRelevant = ({ statement, layout }: Verified): boolean => {
    if (attestation !== undefined) return statement?.predicateType === attestation;
    if (!statement || layout === 'tag') return !statement;
    return signer.accepts !== 'signatures' || statement.predicateType === SIGNATURE_PREDICATE;
  };
  const relevant = passed.filter(isRelevant);
  if (relevant.length === 0 && attestation !== undefined && passed.length > 0 && reasons === '') return [];
  if (relevant.length === 0) throw unmatched(signer, attestation, reasons);
  const own = sift(relevant, (claim) => {
    checkWho(claim, signer);
    return attestation !== undefined && claim.statement ? [claim.statement] : [];
  });
  if (own.passed.length === 0) throw new Refusal(own.reasons);
  return own.passed.flat();
}
