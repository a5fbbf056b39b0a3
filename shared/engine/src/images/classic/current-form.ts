import type { AttestorSetSpec, AttestorSpec, ImageVerification } from '@reeve/api';

const signatureAlgorithm = 'sha256';

function olderAttestor({
  key,
  issuer,
  subject,
  roots,
  additionalExtensions,
}: ImageVerification): AttestorSpec | undefined {
  if (key) return { signatureAlgorithm, keys: { publicKeys: key, signatureAlgorithm } };
  return issuer ? { signatureAlgorithm, keyless: { issuer, subject, roots, additionalExtensions } } : undefined;
}

/** Says what `image`, `key`, `issuer` and their like say in today's fields. */
export function inCurrentForm(entry: ImageVerification): ImageVerification {
  const { image, key, issuer, subject, additionalExtensions, ...current } = entry;
  const attestor = olderAttestor(entry);
  const added: AttestorSetSpec[] = attestor ? [{ entries: [attestor] }] : [];
  const attestations = (entry.attestations ?? []).map((each) => ({
    ...each,
    type: each.type || each.predicateType,
    attestors: [...(each.attestors ?? []), ...added],
  }));
  return {
    ...current,
    imageReferences: [...(entry.imageReferences ?? []), ...(image ? [image] : [])],
    attestors: [...(entry.attestors ?? []), ...(attestations.length > 0 ? [] : added)],
    attestations,
  };
}

/** Every attestor of the sets, those of nested sets included. */
function attestorsIn(sets: readonly AttestorSetSpec[]): AttestorSpec[] {
  return sets.flatMap(({ entries = [] }) =>
    entries.flatMap((each) => (each.attestor ? attestorsIn([each.attestor]) : each)),
  );
}

/** Those of an entry's signatures, and then those of its attestations. */
export function attestorsOf({ attestors = [], attestations = [] }: ImageVerification): AttestorSpec[] {
  return attestorsIn([...attestors, ...attestations.flatMap((each) => each.attestors ?? [])]);
}

/** A public key in PEM, or a reference to one. */
export function keyReferenceOf({ publicKeys, secret, kms }: NonNullable<AttestorSpec['keys']>): string {
  return publicKeys || (secret ? `k8s://${secret.namespace}/${secret.name}` : (kms ?? ''));
}
