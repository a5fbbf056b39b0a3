import { sign } from 'node:crypto';
import { encode } from 'cborg';
import { beforeAll, describe, expect, test } from 'vitest';
import { certify, TIME_STAMPING } from '../harness/images/certificates.ts';
import { imageValidatingPolicy, signedBy, verifyImagesPolicy } from '../harness/images/policies.ts';
import { Registry } from '../harness/images/registry.ts';
import { verifierWith } from '../harness/images/verifier.ts';
import { timestampToken } from '../harness/images/witnesses.ts';

// The envelopes are built here, from the Notary Project's specification.

const SIGNATURE = 'application/vnd.cncf.notary.signature';
const PAYLOAD = 'application/vnd.cncf.notary.payload.v1+json';
const [SCHEME, TIMESTAMP] = ['io.cncf.notary.signingScheme', 'io.cncf.notary.timestampSignature'];
const HOUR_MS = 3_600_000;

const signatureOf = (content, { key }) => sign('sha256', content, { key, dsaEncoding: 'ieee-p1363' });

const ENVELOPES = {
  'application/jose+json'(payload, { signer, chain, header, stamp }) {
    const encoded = (text) => Buffer.from(text).toString('base64url');
    const parts = {
      protected: encoded(
        JSON.stringify({ alg: 'ES256', cty: PAYLOAD, crit: [SCHEME], [SCHEME]: 'notary.x509', ...header }),
      ),
      payload: encoded(payload),
    };
    const signature = signatureOf(`${parts.protected}.${parts.payload}`, signer);
    const open = {
      x5c: chain.map(({ der }) => der.toString('base64')),
      [TIMESTAMP]: stamp?.(signature).toString('base64'),
    };
    return JSON.stringify({ ...parts, header: open, signature: signature.toString('base64url') });
  },
  'application/cose'(payload, { signer, chain, stamp }) {
    const header = encode(
      new Map([
        [1, -7],
        [2, [SCHEME]],
        [3, PAYLOAD],
        [SCHEME, 'notary.x509'],
      ]),
    );
    const signature = signatureOf(encode(['Signature1', header, new Uint8Array(), Buffer.from(payload)]), signer);
    const open = new Map([[33, chain.map(({ der }) => der)], ...(stamp ? [[TIMESTAMP, stamp(signature)]] : [])]);
    const sign1Tag = Buffer.from([0xd2]);
    return Buffer.concat([sign1Tag, encode([header, open, Buffer.from(payload), signature])]);
  },
};

let registry, root, leaf;
beforeAll(async () => {
  registry = await Registry.start();
  root = await certify('root', { depth: 1 });
  leaf = await certify('leaf', { issuer: root });
  return () => registry.stop();
});

/** `about` is the image that the payload names. */
async function signImage(image, mediaType, { about = image, signer = leaf, chain = [signer, root], ...more } = {}) {
  const payload = JSON.stringify({ targetArtifact: { digest: about.digest, size: about.size } });
  await registry.attach(image, SIGNATURE, {
    mediaType,
    content: ENVELOPES[mediaType](payload, { signer, chain, ...more }),
  });
  return image;
}

const trusting = ({ pem }) => signedBy({ certificates: { cert: pem } });
const classic = (image, entry = trusting(root)) =>
  verifierWith().judge(verifyImagesPolicy('shop', { type: 'Notary', ...entry }), image.direct);
const cel = (image, notary, spec?) =>
  verifierWith().judge(
    imageValidatingPolicy('shop', [{ name: 'a', notary: { certs: { value: root.pem }, ...notary } }], spec),
    image.direct,
  );

describe.concurrent.each(Object.keys(ENVELOPES))('an envelope of type %s', (mediaType) => {
  const signed = async (options?) => signImage(await registry.push('app'), mediaType, options);

  test('verifies under its root, for its own image, with its own key', async () => {
    const image = await signed();
    const stranger = await certify('root', { depth: 1 });
    expect(await classic(image)).toBe(`pass: verified image signatures for ${image.direct}`);
    expect(await cel(image)).toBe('pass: success');
    expect(await classic(await registry.push('app'))).toMatch(/^fail.*no signature is associated with/);
    expect(await classic(image, trusting(stranger))).toMatch(/^fail.*signature is not produced by a trusted signer/);
    expect(await classic(await signed({ about: image }))).toMatch(
      `the signature is for another image, ${image.digest}`,
    );
    expect(await classic(await signed({ signer: stranger, chain: [leaf, root] }))).toMatch(
      /^fail.*signature is invalid/,
    );
  });

  test('outlives its certificate only with a trusted timestamp', async () => {
    const signer = await certify('expired', { issuer: root, to: Date.now() - HOUR_MS });
    const tsaRoot = await certify('timestamps', { depth: 0 });
    const stamper = await certify('stamper', { issuer: tsaRoot, purpose: TIME_STAMPING });
    const stampedAt = (time, authority = stamper) =>
      signed({ signer, stamp: (signature) => timestampToken(signature, time, authority) });
    const tsaCerts = { value: tsaRoot.pem };
    const image = await stampedAt(Date.now() - 2 * HOUR_MS);
    expect(await cel(image, { tsaCerts })).toBe('pass: success');
    expect(await cel(image)).toMatch('certificate has expired');
    expect(await cel(await stampedAt(Date.now()), { tsaCerts })).toMatch('certificate has expired');
    expect(await cel(await signed(), { tsaCerts })).toMatch('no timestamp countersignature');
    const impostor = await certify('stamper', { purpose: TIME_STAMPING });
    expect(await cel(await stampedAt(Date.now() - 2 * HOUR_MS, impostor), { tsaCerts })).toMatch('unknown authority');
  });
});

test.concurrent.each([
  [
    'has expired',
    async () => ({ header: { 'io.cncf.notary.expiry': '2020-01-01T00:00:00Z' } }),
    'digital signature has expired',
  ],
  ['names another algorithm', async () => ({ header: { alg: 'none' } }), "not the one for the certificate's key"],
  [
    'needs a plugin',
    async () => ({ header: { crit: ['io.cncf.notary.verificationPlugin'] } }),
    'needs a verification plugin',
  ],
  [
    'is by a certificate for something else',
    async () => ({ signer: await certify('a', { issuer: root, purpose: TIME_STAMPING }) }),
    'not for code signing',
  ],
  ['is by a certificate that a leaf issued', () => under([leaf]), 'unknown authority'],
  [
    'has a chain that its root forbids',
    async () => {
      const upper = await certify('upper', { issuer: root, depth: 1 });
      return under([await certify('lower', { issuer: upper, depth: 0 }), upper]);
    },
    'longer than one of its authorities allows',
  ],
])('a signature that %s is refused', async (_, optionsOf, cause) => {
  const image = await signImage(await registry.push('app'), 'application/jose+json', await optionsOf());
  expect(await classic(image)).toMatch(new RegExp(`^fail.*${cause}`));
});

async function under(issuers) {
  const signer = await certify('signer', { issuer: issuers[0] });
  return { signer, chain: [signer, ...issuers, root] };
}

test.concurrent('an attached artifact counts when it is signed, and names the image', async () => {
  const [image, other] = [await registry.push('app'), await registry.push('app')];
  const sbom = await registry.attach(image, 'sbom/cyclone-dx', {
    mediaType: 'application/json',
    content: '{"bomFormat":"CycloneDX"}',
  });
  const wanting = (value) => ({
    attestations: [
      {
        type: 'sbom/cyclone-dx',
        conditions: [{ all: [{ key: '{{ bomFormat }}', operator: 'Equals', value }] }],
        ...trusting(root),
      },
    ],
  });
  expect(await classic(image, wanting('CycloneDX'))).toMatch('no signature is associated');
  await signImage(sbom, 'application/cose');
  await registry.copySignatures(image, other, '');
  expect(await classic(image, wanting('CycloneDX'))).toMatch(/^pass/);
  expect(await classic(image, wanting('SPDX'))).toMatch('attestation checks failed');
  expect(await classic(other, wanting('CycloneDX'))).toMatch('is for another image');
  const expression = `images.containers.all(i, verifyAttestationSignatures(i, attestations.sbom, [attestors.a]) == 1 && extractPayload(i, attestations.sbom).bomFormat == 'CycloneDX')`;
  const spec = {
    attestations: [{ name: 'sbom', referrer: { type: 'sbom/cyclone-dx' } }],
    validations: [{ expression }],
  };
  expect(await cel(image, {}, spec)).toBe('pass: success');
});
