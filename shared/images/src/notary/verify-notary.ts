import type { NotarySigner, SignatureQuestion } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { certificatesIn } from '../certificate-path.ts';
import { parseObject } from '../metadata.ts';
import { asValue, Refusal, sift } from '../refusal.ts';
import type { Manifest, Repository } from '../registry/repository.ts';
import { checkEnvelope, type TrustStores } from './check-envelope.ts';
import { readEnvelope, type Envelope } from './envelope.ts';

const SIGNATURE = 'application/vnd.cncf.notary.signature';

async function envelopeIn(manifest: Manifest | Refusal, repository: Repository): Promise<Envelope> {
  if (manifest instanceof Refusal) throw manifest;
  const [layer] = manifest.layers ?? [];
  if (!layer) throw new Refusal(`the signature ${manifest.digest} is empty`);
  return readEnvelope(layer.mediaType, await repository.blob(layer));
}

async function checkSigned(repository: Repository, digest: string, stores: TrustStores): Promise<void> {
  const manifests = await repository.referrers(digest, (type) => type === SIGNATURE);
  const envelopes = await Promise.all(manifests.map((each) => envelopeIn(each, repository).catch(asValue)));
  const { passed, reasons } = sift(envelopes, (envelope) => checkEnvelope(envelope, digest, stores));
  if (passed.length > 0) return;
  const artifact = `${repository.name}@${digest}`;
  throw new Refusal(`failed to verify ${artifact}: ${reasons || `no signature is associated with "${artifact}"`}`);
}

/** Notary signs an attestation's manifest, and that names its image. */
async function predicateIn(
  manifest: Manifest,
  digest: string,
  repository: Repository,
  stores: TrustStores,
): Promise<JsonObject> {
  if (manifest.subject?.digest !== digest) throw new Refusal(`the attestation ${manifest.digest} is for another image`);
  await checkSigned(repository, manifest.digest, stores);
  const [layer, ...others] = manifest.layers ?? [];
  if (!layer || others.length > 0) throw new Refusal(`the attestation ${manifest.digest} must have exactly one layer`);
  return parseObject('the attestation', await repository.blob(layer));
}

/** Like `verifyCosign`. An attestation's content is given as a statement's `predicate`. */
export async function verifyNotary(
  repository: Repository,
  { digest, attestation }: Pick<SignatureQuestion, 'digest' | 'attestation'>,
  { certificates, tsaCertificates }: NotarySigner,
): Promise<JsonObject[]> {
  const stores = {
    authorities: certificatesIn('certificates', certificates),
    timestampAuthorities: tsaCertificates ? certificatesIn('tsaCerts', tsaCertificates) : undefined,
  };
  if (attestation === undefined) return checkSigned(repository, digest, stores).then(() => []);
  const predicates: (JsonObject | Refusal)[] = [];
  for (const each of await repository.referrers(digest, (type) => type === attestation))
    predicates.push(
      each instanceof Refusal ? each : await predicateIn(each, digest, repository, stores).catch(asValue),
    );
  const { passed, reasons } = sift(predicates, (predicate) => ({ predicateType: attestation, predicate }));
  if (passed.length > 0) return passed;
  throw new Refusal(
    reasons || `no matching attestations found for image ${repository.name}@${digest} with type ${attestation}`,
  );
}
