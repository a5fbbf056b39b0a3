import type { AttestorSetSpec, AttestorSpec, ImageVerification, PolicySpec, RuleSpec } from '@reeve/api';
import type { Site } from '../evaluation/site.ts';
import { checkProviders, NO_KMS } from '../images/access.ts';
import { withKeysApart } from '../images/classic/attestors.ts';
import { inCurrentForm, keyReferenceOf } from '../images/classic/current-form.ts';
import { HASHES, isKmsKey } from '../images/public-keys.ts';
import { hasVariables } from '../variables/marks.ts';

function checkAttestor(attestor: AttestorSpec, entry: ImageVerification, site: Site): void {
  const { keys, certificates, keyless, attestor: nested } = attestor;
  if ([keys, certificates, keyless, nested].filter(Boolean).length !== 1)
    site.refuse('keys, certificates, keyless, or a nested attestor is required');
  if (nested) checkSet(nested, entry, site.at('attestor'));
  if (entry.type === 'Notary' && (keys ?? keyless))
    site.refuse(`${keys ? 'Keys' : 'Keyless'} field is not allowed for type notary`);
  if (entry.type === 'Notary' && Object.keys(attestor.annotations ?? entry.annotations ?? {}).length > 0)
    site.at('annotations').refuse('annotations are not checked for type Notary');
  for (const hash of [attestor.signatureAlgorithm, keys?.signatureAlgorithm ?? ''])
    if (!HASHES.includes(hash) && !hasVariables(hash)) site.refuse('Invalid signature algorithm provided');
  if (keys && keyReferenceOf(keys) === '') site.at('keys').refuse('A public key, kms key or secret is required');
  if (keys && isKmsKey(keyReferenceOf(keys))) site.at('keys', keys.publicKeys ? 'publicKeys' : 'kms').refuse(NO_KMS);
  if (certificates && !certificates.cert && !certificates.certChain)
    site.at('certificates').refuse('cert or certChain required');
  if (keyless && !keyless.rekor && !keyless.roots) site.at('keyless').refuse('Either Rekor URL or roots are required');
}

function checkSet(set: AttestorSetSpec, entry: ImageVerification, site: Site): void {
  const { count = 0, entries = [] } = set;
  if (entries.length === 0) site.refuse('An entry is required');
  else if (count > (withKeysApart(set).entries?.length ?? 0)) site.refuse('Count cannot exceed length of entries');
  entries.forEach((attestor, i) => checkAttestor(attestor, entry, site.at('entries', i)));
}

function checkEntry(written: ImageVerification, spec: PolicySpec, site: Site): void {
  const entry = inCurrentForm(written);
  const { imageReferences = [], attestors = [], attestations = [] } = entry;
  if (entry.mutateDigest && (entry.failureAction ?? spec.validationFailureAction).toLowerCase() === 'audit')
    site.at('mutateDigest').refuse('Invalid value: true: mutateDigest must be set to false for ‘Audit’ failure action');
  if (imageReferences.length === 0) site.refuse('An image reference is required');
  if (imageReferences.some(hasVariables))
    site.at('imageReferences').refuse('variables are not allowed in image reference');
  for (const field of ['subject', 'additionalExtensions'] as const)
    if (written[field] && !written.issuer)
      site.at(field).refuse(`${field} has no effect without issuer: use attestors`);
  if (entry.validate?.deny && attestations.length === 0)
    site.at('validate').refuse('validate needs attestations to read');
  checkProviders(entry.imageRegistryCredentials, site.at('imageRegistryCredentials'));
  attestors.forEach((set, i) => checkSet(set, entry, site.at('attestors', i)));
  attestations.forEach(({ type, attestors: sets = [] }, i) => {
    const own = site.at('attestations', i);
    if (!type) own.refuse('missing type');
    if (entry.type === 'Notary' && sets.length === 0) own.refuse('an attestation of type Notary needs attestors');
    sets.forEach((set, j) => checkSet(set, entry, own.at('attestors', j)));
  });
}

export function checkVerifyImages(
  { verifyImages = [], imageExtractors = {} }: RuleSpec,
  spec: PolicySpec,
  site: Site,
): void {
  verifyImages.forEach((entry, i) => checkEntry(entry, spec, site.at('verifyImages', i)));
  const reshapes = Object.values(imageExtractors).some((list) => list.some(({ jmesPath }) => jmesPath));
  if (reshapes && verifyImages.some(({ mutateDigest }) => mutateDigest))
    site
      .at('imageExtractors')
      .refuse('jmespath may not be used in an image extractor when mutating digests with verify images');
}
