import { asValue, Refusal } from '../refusal.ts';
import { artifactTypeOf, tagFor, type Manifest, type Repository } from '../registry/repository.ts';
import { evidenceInBundle, evidenceInLayer, type Evidence } from './evidence.ts';

/** A signature that cannot be read is a refusal, and spoils no other. */
export type Found = (Evidence | Refusal)[];

const BUNDLE = 'application/vnd.dev.sigstore.bundle';
/** What `cosign sign --registry-referrers-mode oci-1-1` attaches: the tag layout's manifest, as a referrer. */
const ATTACHED_SIGNATURE = 'application/vnd.dev.cosign.artifact.sig.v1+json';

async function evidenceIn(manifest: Manifest | Refusal | undefined, repository: Repository): Promise<Found> {
  if (!manifest || manifest instanceof Refusal) return manifest ? [manifest] : [];
  const isBundle = artifactTypeOf(manifest).startsWith(BUNDLE);
  const layers = manifest.layers?.slice(0, isBundle ? 1 : undefined) ?? [];
  return Promise.all(
    layers.map((layer) =>
      repository
        .blob(layer)
        .then((content) => (isBundle ? evidenceInBundle(content) : evidenceInLayer(layer, content)))
        .catch(asValue),
    ),
  );
}

/** The signatures or attestations of `digest` in both layouts. Bundles do not show which they are until they are read. */
export async function gatherEvidence(
  repository: Repository,
  digest: string,
  { suffix, tagPrefix = '' }: { suffix: 'sig' | 'att'; tagPrefix?: string },
): Promise<Found> {
  if (!/^[\w.-]*$/.test(tagPrefix)) throw new Refusal('the tagPrefix cannot begin a tag');
  const tagged = await repository.findManifest(`${tagPrefix}${tagFor(digest)}.${suffix}`);
  const isWanted = (type: string): boolean =>
    type.startsWith(BUNDLE) || (suffix === 'sig' && type === ATTACHED_SIGNATURE);
  const manifests = [tagged, ...(await repository.referrers(digest, isWanted))];
  return (await Promise.all(manifests.map((manifest) => evidenceIn(manifest, repository)))).flat();
}
