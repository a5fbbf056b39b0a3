import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { canonicalJson } from '@reeve/json';
import { certify, TIME_STAMPING } from './certificates.ts';
import type { Cosign, Layout } from './cosign.ts';
import { sha256, type Image, type Registry } from './registry.ts';
import { certificateWithSct, der, logIdOf, timestamp } from './witnesses.ts';

export const ISSUER = 'https://issuer.example';
const BUNDLE = 'application/vnd.dev.sigstore.bundle.v0.3+json';
const LOG_URL = 'https://log.example';

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const pemOf = ({ publicKey }) => publicKey.export({ type: 'spki', format: 'pem' });
const base64 = (content) => Buffer.from(content).toString('base64');
const hashOf = (content) => ({ algorithm: 'sha256', value: sha256(content).slice(7) });

function logInstance({ publicKey }) {
  const key = {
    rawBytes: base64(publicKey.export({ type: 'spki', format: 'der' })),
    keyDetails: 'PKIX_ECDSA_P256_SHA_256',
    validFor: { start: '2020-01-01T00:00:00Z' },
  };
  return { baseUrl: LOG_URL, hashAlgorithm: 'SHA2_256', publicKey: key, logId: { keyId: base64(logIdOf(publicKey)) } };
}

/**
 * A certificate authority, a CT log, a transparency log and a timestamp authority of a test's own. Their clock is an
 * hour behind, so the certificates have expired, as real ones have by the time that an image runs.
 */
export async function testSigstore(registry: Registry) {
  const signedAt = Date.now() - 3_600_000;
  const [logKeys, ctKeys] = [newKeys(), newKeys()];
  const [ca, tsaRoot] = await Promise.all([certify('fulcio', { depth: 0 }), certify('timestamps', { depth: 0 })]);
  const tsa = await certify('stamper', { issuer: tsaRoot, purpose: TIME_STAMPING });
  const logId = logIdOf(logKeys.publicKey);

  /** The one entry of a log of its own, with a promise and a proof. */
  function logged(entry) {
    const body = JSON.stringify(entry);
    const Payload = {
      body: base64(body),
      integratedTime: Math.floor(signedAt / 1000),
      logID: logId.toString('hex'),
      logIndex: 0,
    };
    const promise = base64(sign('sha256', Buffer.from(canonicalJson(Payload)), logKeys.privateKey));
    const rootHash = createHash('sha256').update('\0').update(body).digest('base64');
    const note = `log.example - 1\n1\n${rootHash}\n`;
    const signature = Buffer.concat([logId.subarray(0, 4), sign('sha256', Buffer.from(note), logKeys.privateKey)]);
    const checkpoint = { envelope: `${note}\n\u2014 log.example ${base64(signature)}\n` };
    return { Payload, promise, proof: { logIndex: 0, treeSize: 1, hashes: [], rootHash, checkpoint } };
  }

  function issueTo({ publicKey }: Cosign, subject: string) {
    const extensions = [
      ['2.5.29.17', der(0x30, der(0x86, Buffer.from(subject)))],
      ['1.3.6.1.4.1.57264.1.8', der(0x0c, Buffer.from(ISSUER))],
      ['1.3.6.1.4.1.57264.1.5', Buffer.from('shop/app')],
    ];
    return certificateWithSct(
      { issuer: ca, publicKey, extensions, from: signedAt - 60_000, to: signedAt + 540_000 },
      ctKeys,
    );
  }

  async function witnessLayer({ repository, digest }: Image, suffix: string, certificate) {
    const tag = `${digest.replace(':', '-')}${suffix}`;
    const manifest = await registry.read(repository, `manifests/${tag}`);
    const [layer] = manifest.layers;
    const hash = { algorithm: 'sha256', value: layer.digest.slice(7) };
    const signature = layer.annotations['dev.cosignproject.cosign/signature'];
    const spec = signature ? { data: { hash }, signature: { content: signature } } : { content: { hash } };
    const { Payload, promise } = logged({ apiVersion: '0.0.1', kind: signature ? 'hashedrekord' : 'intoto', spec });
    const stamp = timestamp(Buffer.from(signature, 'base64'), signedAt, tsa);
    Object.assign(layer.annotations, {
      'dev.sigstore.cosign/certificate': certificate.pem,
      'dev.sigstore.cosign/bundle': JSON.stringify({ SignedEntryTimestamp: promise, Payload }),
      'dev.sigstore.cosign/rfc3161timestamp': JSON.stringify({ SignedRFC3161Timestamp: base64(stamp) }),
    });
    await registry.putManifest(repository, manifest, tag);
  }

  async function witnessBundle(image: Image, certificate) {
    const { repository, digest } = image;
    const tag = digest.replace(':', '-');
    const { manifests } = await registry.read(repository, `manifests/${tag}`);
    const { layers } = await registry.read(repository, `manifests/${manifests[0].digest}`);
    const { dsseEnvelope } = await registry.read(repository, `blobs/${layers[0].digest}`);
    const spec = {
      payloadHash: hashOf(Buffer.from(dsseEnvelope.payload, 'base64')),
      signatures: [{ signature: dsseEnvelope.signatures[0].sig }],
    };
    const { Payload, promise, proof } = logged({ apiVersion: '0.0.1', kind: 'dsse', spec });
    const entry = {
      logIndex: Payload.logIndex,
      integratedTime: Payload.integratedTime,
      canonicalizedBody: Payload.body,
      logId: { keyId: base64(logId) },
      kindVersion: { kind: 'dsse', version: '0.0.1' },
      inclusionPromise: { signedEntryTimestamp: promise },
      inclusionProof: proof,
    };
    const verificationMaterial = { certificate: { rawBytes: base64(certificate.der) }, tlogEntries: [entry] };
    await registry.putManifest(repository, { manifests: [] }, tag);
    const content = JSON.stringify({ mediaType: BUNDLE, verificationMaterial, dsseEnvelope });
    await registry.attach(image, BUNDLE, { mediaType: BUNDLE, content });
  }

  return {
    roots: ca.pem,
    rekorKey: pemOf(logKeys),
    ctKey: pemOf(ctKeys),
    tsaChain: tsaRoot.pem,
    trustedRoot: JSON.stringify({
      mediaType: 'application/vnd.dev.sigstore.trustedroot+json;version=0.1',
      certificateAuthorities: [{ certChain: { certificates: [{ rawBytes: base64(ca.der) }] } }],
      tlogs: [logInstance(logKeys)],
      ctlogs: [logInstance(ctKeys)],
    }),
    /** Gives the one thing that `cosign` has signed of the image a certificate for `subject`, and a log entry. */
    async makeKeyless(image: Image, layout: Layout, { cosign, subject, suffix = '.sig' }) {
      const certificate = await issueTo(cosign, subject);
      await (layout === 'tag' ? witnessLayer(image, suffix, certificate) : witnessBundle(image, certificate));
      return image;
    },
  };
}
