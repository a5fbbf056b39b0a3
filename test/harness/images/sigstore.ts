import { createHash, createPublicKey, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { initializeCA } from '@sigstore/mock/dist/fulcio/ca.js';
import { initializeCTLog } from '@sigstore/mock/dist/fulcio/ctlog.js';
import { initializeTLog } from '@sigstore/mock/dist/rekor/tlog.js';
import { initializeTSA } from '@sigstore/mock/dist/timestamp/tsa.js';
import type { Cosign, Layout } from './cosign.ts';
import { sha256, type Image, type Registry } from './registry.ts';

export const ISSUER = 'https://issuer.example';
const BUNDLE = 'application/vnd.dev.sigstore.bundle.v0.3+json';
const LOG_URL = 'https://log.example';

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const pemOf = ({ publicKey }) => publicKey.export({ type: 'spki', format: 'pem' });
const base64 = (content) => Buffer.from(content).toString('base64');
const hashOf = (content) => ({ algorithm: 'sha256', value: sha256(content).slice(7) });

function logInstance({ publicKey }) {
  const der = publicKey.export({ type: 'spki', format: 'der' });
  const key = { rawBytes: base64(der), keyDetails: 'PKIX_ECDSA_P256_SHA_256', validFor: { start: '2020-01-01T00:00:00Z' } };
  return { baseUrl: LOG_URL, hashAlgorithm: 'SHA2_256', publicKey: key, logId: { keyId: createHash('sha256').update(der).digest('base64') } };
}

/**
 * A certificate authority, a CT log, a transparency log and a timestamp authority of a test's own. Their clock is an
 * hour behind, so the certificates have expired, as real ones have by the time that an image runs.
 */
export async function testSigstore(registry: Registry) {
  const clock = new Date(Date.now() - 3_600_000);
  const later = new Date(clock.getTime() + 60_000);
  const [logKeys, ctKeys] = [newKeys(), newKeys()];
  const ca = await initializeCA(newKeys(), await initializeCTLog(ctKeys, clock), clock);
  const log = await initializeTLog(LOG_URL, logKeys, later);
  const tsa = await initializeTSA(newKeys(), later);
  const logged = async (entry) => Object.values(await log.log(entry))[0];

  async function certify(cosign: Cosign, subject: string) {
    const publicKey = createPublicKey(cosign.publicKey).export({ type: 'spki', format: 'der' });
    const extensions = [
      { oid: '1.3.6.1.4.1.57264.1.8', value: ISSUER },
      { oid: '1.3.6.1.4.1.57264.1.5', value: 'shop/app', legacy: true },
    ];
    return new X509Certificate(await ca.issueCertificate({ publicKey, subjectAltName: subject, extensions }));
  }

  async function witnessLayer({ repository, digest }: Image, suffix: string, certificate: X509Certificate) {
    const tag = `${digest.replace(':', '-')}${suffix}`;
    const manifest = await registry.read(repository, `manifests/${tag}`);
    const [layer] = manifest.layers;
    const hash = { algorithm: 'sha256', value: layer.digest.slice(7) };
    const signature = layer.annotations['dev.cosignproject.cosign/signature'];
    const spec = signature ? { data: { hash }, signature: { content: signature } } : { content: { hash } };
    const { verification, ...Payload } = await logged({ apiVersion: '0.0.1', kind: signature ? 'hashedrekord' : 'intoto', spec });
    const request = { hashAlgorithmOID: '2.16.840.1.101.3.4.2.1', nonce: 1, policyOID: '1.2.3' };
    const stamp = await tsa.timestamp({ ...request, artifactHash: createHash('sha256').update(signature, 'base64').digest() });
    Object.assign(layer.annotations, {
      'dev.sigstore.cosign/certificate': certificate.toString(),
      'dev.sigstore.cosign/bundle': JSON.stringify({ SignedEntryTimestamp: verification.signedEntryTimestamp, Payload }),
      'dev.sigstore.cosign/rfc3161timestamp': JSON.stringify({ SignedRFC3161Timestamp: base64(stamp) }),
    });
    await registry.putManifest(repository, manifest, tag);
  }

  async function witnessBundle(image: Image, certificate: X509Certificate) {
    const { repository, digest } = image;
    const tag = digest.replace(':', '-');
    const { manifests } = await registry.read(repository, `manifests/${tag}`);
    const { layers } = await registry.read(repository, `manifests/${manifests[0].digest}`);
    const { dsseEnvelope } = await registry.read(repository, `blobs/${layers[0].digest}`);
    const spec = { payloadHash: hashOf(Buffer.from(dsseEnvelope.payload, 'base64')), signatures: [{ signature: dsseEnvelope.signatures[0].sig }] };
    const { body, integratedTime, logID, logIndex, verification } = await logged({ apiVersion: '0.0.1', kind: 'dsse', spec });
    const { rootHash, checkpoint, ...proof } = verification.inclusionProof;
    const entry = {
      logIndex,
      integratedTime,
      canonicalizedBody: body,
      logId: { keyId: base64(Buffer.from(logID, 'hex')) },
      kindVersion: { kind: 'dsse', version: '0.0.1' },
      inclusionPromise: { signedEntryTimestamp: verification.signedEntryTimestamp },
      inclusionProof: { ...proof, rootHash: base64(Buffer.from(rootHash, 'hex')), checkpoint: { envelope: checkpoint } },
    };
    const verificationMaterial = { certificate: { rawBytes: base64(certificate.raw) }, tlogEntries: [entry] };
    await registry.putManifest(repository, { manifests: [] }, tag);
    const content = JSON.stringify({ mediaType: BUNDLE, verificationMaterial, dsseEnvelope });
    await registry.attach(image, BUNDLE, { mediaType: BUNDLE, content });
  }

  return {
    roots: new X509Certificate(ca.rootCertificate).toString(),
    rekorKey: pemOf(logKeys),
    ctKey: pemOf(ctKeys),
    tsaChain: [tsa.intCertificate, tsa.rootCertificate].map((der) => new X509Certificate(der).toString()).join(''),
    trustedRoot: JSON.stringify({
      mediaType: 'application/vnd.dev.sigstore.trustedroot+json;version=0.1',
      certificateAuthorities: [{ certChain: { certificates: [{ rawBytes: base64(ca.rootCertificate) }] } }],
      tlogs: [logInstance(logKeys)],
      ctlogs: [logInstance(ctKeys)],
    }),
    /** Gives the one thing that `cosign` has signed of the image a certificate for `subject`, and a log entry. */
    async makeKeyless(image: Image, layout: Layout, { cosign, subject, suffix = '.sig' }) {
      const certificate = await certify(cosign, subject);
      await (layout === 'tag' ? witnessLayer(image, suffix, certificate) : witnessBundle(image, certificate));
      return image;
    },
  };
}
