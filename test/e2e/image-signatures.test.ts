import { generateKeyPairSync } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { certify } from '../harness/images/certificates.ts';
import { Cosign, LAYOUTS } from '../harness/images/cosign.ts';
import {
  celKey,
  imageValidatingPolicy,
  keyEntry,
  NO_LOG,
  signedBy,
  verifyImagesPolicy,
} from '../harness/images/policies.ts';
import { Registry } from '../harness/images/registry.ts';
import { ISSUER, testSigstore } from '../harness/images/sigstore.ts';
import { verifierWith } from '../harness/images/verifier.ts';

const SCAN = 'https://example.com/scan/v1';
const BUILDER = 'https://ci.example/shop/app/release';

let registry, alice, bob, sigstore;
beforeAll(async () => {
  registry = await Registry.start();
  [alice, bob, sigstore] = await Promise.all([
    Cosign.create(registry),
    Cosign.create(registry),
    testSigstore(registry),
  ]);
  return () => registry.stop();
});

const classic = (entry, image, options?) =>
  verifierWith(options).judge(verifyImagesPolicy('shop', entry), image.direct ?? image);
const cel = (attestors, image, spec?) =>
  verifierWith().judge(imageValidatingPolicy('shop', attestors, spec), image.direct);

describe.concurrent.each(LAYOUTS)('in the %s layout', (layout) => {
  const push = (name) => registry.push(`${layout}/${name}`);

  test('the right key verifies, and a wrong key, no signature and a copied signature each say so', async () => {
    const signed = await alice.sign(await push('keys'), layout);
    const [unsigned, copied] = [await push('keys'), await push('keys')];
    await registry.copySignatures(signed, copied, layout === 'tag' ? '.sig' : '');
    const entry = signedBy(keyEntry(alice));
    const refusal = (image) => `fail: failed to verify image ${image.direct}: .attestors[0].entries[0].keys:`;

    expect(await classic(entry, signed)).toBe(`pass: verified image signatures for ${signed.direct}`);
    expect(await classic(entry, unsigned)).toBe(`${refusal(unsigned)} no signatures found`);
    expect(await classic(signedBy(keyEntry(bob)), signed)).toMatch(
      `${refusal(signed)} no matching signatures: invalid signature`,
    );
    expect(await classic(entry, copied)).toMatch(
      `the signature is for another image, ${signed.digest}, not ${copied.digest}`,
    );
    expect(await classic({ ...entry, type: 'SigstoreBundle' }, signed)).toMatch(
      layout === 'tag' ? 'no matching signatures found' : /^pass/,
    );
    expect(await classic(signedBy({ keys: { publicKeys: alice.publicKey } }), signed)).toMatch(
      'signature not found in transparency log',
    );

    expect(await cel([celKey('bob', bob), celKey('alice', alice)], signed)).toBe('pass: success');
    expect(await cel([celKey('bob', bob)], signed)).toMatch(
      /^fail: not signed\n.*attestor bob: no matching signatures/,
    );
    expect(await cel([celKey('alice', alice)], copied)).toMatch(/^fail: not signed\n.*for another image/);
  });

  test('a tag that moves after signing is refused, though its verification was remembered', async () => {
    const { judge } = verifierWith();
    const policy = verifyImagesPolicy('shop', signedBy(keyEntry(alice)));
    const signed = await alice.sign(await push('moved'), layout);
    const tagged = `${registry.host}/${signed.repository}:v1`;
    expect(await judge(policy, tagged)).toBe(`pass: verified image signatures for ${signed.direct}`);
    const other = await push('moved');
    expect(await judge(policy, tagged)).toMatch(
      `no signatures found: the tag has moved from ${signed.digest}, which was signed, to ${other.digest}`,
    );
  });

  test('attestors are counted, and a signature that was missing counts as soon as it is there', async () => {
    const { judge } = verifierWith();
    const image = await alice.sign(await push('count'), layout);
    const both = { keys: { publicKeys: alice.publicKey + bob.publicKey, ...NO_LOG } };
    const wanting = (count) => verifyImagesPolicy('shop', { attestors: [{ count, entries: [both] }] });
    const nested = signedBy({ attestor: { count: 1, entries: [keyEntry(bob), keyEntry(alice)] } });
    const validations = [
      { expression: 'verifyImageSignatures(images.containers[0], [attestors.a, attestors.b]) == 2' },
    ];
    const inCel = imageValidatingPolicy('shop', [celKey('a', alice), celKey('b', bob)], { validations });

    expect(await judge(wanting(1), image.direct)).toMatch(/^pass/);
    expect(await classic(nested, image)).toMatch(/^pass/);
    expect(await judge(wanting(2), image.direct)).toMatch(
      /entries\[1\]\.keys: .*only 1 of the 2 required attestors verified$/,
    );
    expect(await judge(inCel, image.direct)).toMatch(/^fail/);
    await bob.sign(image, layout);
    expect(await judge(wanting(2), image.direct)).toMatch(/^pass/);
    expect(await judge(inCel, image.direct)).toMatch(/^pass/);
  });

  test('an attestation must be signed, be about the image, and meet its conditions', async () => {
    const image = await alice.attest(await push('attested'), layout, SCAN, { critical: 2, scanner: 'grype' });
    const copied = await push('attested');
    await registry.copySignatures(image, copied, layout === 'tag' ? '.att' : '');
    const allowing = (value, { signer = alice, type = SCAN } = {}) => {
      const conditions = [
        { all: [{ key: '{{ critical }}', operator: 'LessThanOrEquals', value, message: 'too many' }] },
      ];
      return { attestations: [{ name: 'scan', type, conditions, ...signedBy(keyEntry(signer)) }] };
    };
    const deny = { conditions: { any: [{ key: '{{ scan.scanner }}', operator: 'NotEquals', value: 'trivy' }] } };

    expect(await classic(allowing(2), image)).toBe(`pass: verified image attestations for ${image.direct}`);
    expect(await classic(allowing(0), image)).toBe(
      'fail: image attestations verification failed, verifiedCount: 0, requiredCount: 1, error: .attestations[0].attestors[0].entries[0].keys: ' +
        `attestation checks failed for ${image.direct} and predicate ${SCAN}: too many`,
    );
    expect(await classic(allowing(2, { signer: bob }), image)).toMatch('no matching attestations: invalid signature');
    expect(await classic(allowing(2, { type: 'other' }), image)).toMatch('not found for predicate type other');
    expect(await classic(allowing(2), copied)).toMatch('for another image');
    expect(await classic({ ...allowing(2), validate: { message: 'by {{ scan.scanner }}', deny } }, image)).toBe(
      'fail: validation in verifyImages failed: by grype',
    );
    expect(await classic(signedBy(keyEntry(alice)), image)).toMatch('no signatures found');

    const reading = (expression) => ({
      attestations: [{ name: 'scan', intoto: { type: SCAN } }],
      validations: [{ expression: `images.containers.all(i, ${expression})`, message: 'no' }],
    });
    const verified = 'verifyAttestationSignatures(i, attestations.scan, [attestors.a]) > 0';
    const critical = 'extractPayload(i, attestations.scan).predicate.critical';
    expect(await cel([celKey('a', alice)], image, reading(`${verified} && ${critical} == 2`))).toBe('pass: success');
    expect(await cel([celKey('a', alice)], image, reading(`${verified} && ${critical} == 0`))).toBe('fail: no');
    expect(await cel([celKey('a', alice)], image, reading(`${critical} == 2`))).toMatch('has not been verified');
  });

  test('annotations are matched, signatures may be kept elsewhere, and a key may be in a Secret', async () => {
    const repository = `${registry.host}/${layout}/signatures`;
    const image = await alice.sign(await push('apart'), layout, ['-a', 'stage=prod'], {
      COSIGN_REPOSITORY: repository,
    });
    const wanting = (stage) => ({ repository, ...signedBy({ ...keyEntry(alice), annotations: { stage } }) });
    const inSecret = { repository, ...signedBy({ keys: { secret: { namespace: 'keys', name: 'alice' }, ...NO_LOG } }) };
    const secret = {
      kind: 'Secret',
      metadata: { namespace: 'keys', name: 'alice' },
      data: { 'cosign.pub': btoa(alice.publicKey) },
    };

    expect(await classic(wanting('prod'), image)).toMatch(/^pass/);
    expect(await classic(wanting('test'), image)).toMatch('no signature matched the required annotations');
    expect(await classic(signedBy(keyEntry(alice)), image)).toMatch('no signatures found');
    expect(await classic(inSecret, image, { objects: [secret] })).toMatch(/^pass/);
    expect(await classic(inSecret, image)).toMatch(/^fail.*secrets "alice" not found/);
  });

  test('a keyless signature needs the identity, the root, the SCT and the log entry', async () => {
    const image = await sigstore.makeKeyless(await alice.sign(await push('keyless'), layout), layout, {
      cosign: alice,
      subject: BUILDER,
    });
    const other = await testSigstore(registry);
    const rekor = { url: 'https://log.example', pubkey: sigstore.rekorKey };
    const sound = {
      issuer: ISSUER,
      subject: 'https://ci.example/shop/*',
      roots: sigstore.roots,
      rekor,
      ctlog: { pubkey: sigstore.ctKey },
    };
    const keyless = (change) => classic(signedBy({ keyless: { ...sound, ...change } }), image);

    expect(await keyless({ additionalExtensions: { githubWorkflowRepository: 'shop/app' } })).toMatch(/^pass/);
    expect(await keyless({ subject: undefined, subjectRegExp: '/app/rel.*$' })).toMatch(/^pass/);
    expect(await keyless({ subject: 'eve@example.com' })).toMatch(
      `.keyless: subject mismatch: expected eve@example.com, received ${BUILDER}`,
    );
    expect(await keyless({ issuer: 'https://other.example' })).toMatch(
      `issuer mismatch: expected https://other.example, received ${ISSUER}`,
    );
    expect(await keyless({ additionalExtensions: { githubWorkflowRepository: 'x' } })).toMatch('extension mismatch');
    expect(await keyless({ roots: other.roots })).toMatch('certificate signed by unknown authority');
    expect(await keyless({ roots: undefined })).toMatch('certificate signed by unknown authority');
    expect(await keyless({ ctlog: { pubkey: other.ctKey } })).toMatch('SCT verification failed');
    expect(await keyless({ rekor: { ...rekor, pubkey: other.rekorKey } })).toMatch(
      'transparency log entry could not be verified',
    );
    expect(await keyless(NO_LOG)).toMatch('certificate has expired');

    const trustedRootFile = await alice.file(sigstore.trustedRoot);
    const usual = signedBy({ keyless: { issuer: ISSUER, subject: BUILDER, rekor: { url: rekor.url } } });
    expect(await classic(usual, image, { flags: { trustedRootFile } })).toMatch(/^pass/);
    const attestor = (subject) => ({
      name: 'ci',
      cosign: { keyless: { identities: [{ issuer: ISSUER, subject }] }, trustedRoot: { value: sigstore.trustedRoot } },
    });
    expect(await cel([attestor(BUILDER)], image)).toBe('pass: success');
    expect(await cel([attestor('https://ci.example/*')], image)).toMatch('subject mismatch');
  });

  test.each([
    ['rsa', { modulusLength: 2048 }],
    ['ec', { namedCurve: 'P-384' }],
  ])('a key of type %s %j verifies', async (type, options) => {
    const key = generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' });
    const cosign = await Cosign.create(registry, key);
    expect(await classic(signedBy(keyEntry(cosign)), await cosign.sign(await push(type), layout))).toMatch(/^pass/);
  });
});

test.concurrent(
  'a signed timestamp stands in for the log, and a log entry counts only for its own signature',
  async () => {
    const signer = { cosign: alice, subject: BUILDER };
    const make = async () =>
      sigstore.makeKeyless(await alice.sign(await registry.push('witnessed'), 'tag'), 'tag', signer);
    const [image, other] = [await make(), await make()];
    const keyless = (rekor, tsaCertChain?) => ({
      keyless: { roots: sigstore.roots, rekor, ctlog: { ignoreSCT: true, tsaCertChain } },
    });
    expect(await classic(signedBy(keyless(NO_LOG.rekor, sigstore.tsaChain)), image)).toMatch(/^pass/);
    expect(await classic(signedBy(keyless(NO_LOG.rekor, sigstore.roots)), image)).toMatch('unknown authority');

    const tagOf = ({ digest }) => `${digest.replace(':', '-')}.sig`;
    const [own, theirs] = await Promise.all(
      [image, other].map((each) => registry.read('witnessed', `manifests/${tagOf(each)}`)),
    );
    own.layers[0].annotations['dev.sigstore.cosign/bundle'] =
      theirs.layers[0].annotations['dev.sigstore.cosign/bundle'];
    await registry.putManifest('witnessed', own, tagOf(image));
    const logged = keyless({ url: 'https://log.example', pubkey: sigstore.rekorKey });
    expect(await classic(signedBy(logged), image)).toMatch(
      'transparency log entry could not be verified: signature mismatch',
    );

    await sigstore.makeKeyless(await alice.attest(other, 'tag', SCAN, {}), 'tag', { ...signer, suffix: '.att' });
    expect(await classic({ attestations: [{ type: SCAN, ...signedBy(logged) }] }, other)).toMatch(/^pass/);
  },
);

test.concurrent('a certificate verifies alone or with its chain, and a chain verifies what it issued', async () => {
  const [root, stranger] = await Promise.all([certify('root', { depth: 1 }), certify('root', { depth: 1 })]);
  const middle = await certify('middle', { issuer: root, depth: 0 });
  const leaf = await certify('leaf', { issuer: middle });
  const cosign = await Cosign.create(registry, leaf.key);
  const chain = middle.pem + root.pem;
  const flags = ['--certificate', await cosign.file(leaf.pem), '--certificate-chain', await cosign.file(chain)];
  const image = await cosign.sign(await registry.push('certified'), 'tag', flags);
  const bundled = await cosign.sign(await registry.push('certified'), 'bundle');
  const trusting = (certificates, which = image) =>
    classic(signedBy({ certificates: { ...NO_LOG, ctlog: { ignoreSCT: true }, ...certificates } }), which);

  expect(await trusting({ cert: leaf.pem })).toMatch(/^pass/);
  expect(await trusting({ cert: leaf.pem, certChain: chain })).toMatch(/^pass/);
  expect(await trusting({ cert: leaf.pem, certChain: chain }, bundled)).toMatch(/^pass/);
  expect(await trusting({ certChain: root.pem })).toMatch(/^pass/);
  expect(await trusting({ certChain: stranger.pem })).toMatch('certificate signed by unknown authority');
  expect(await trusting({ cert: leaf.pem, certChain: stranger.pem })).toMatch(
    'certificate signed by unknown authority',
  );
  expect(await trusting({ cert: middle.pem })).toMatch('invalid signature');
  expect(await trusting({ certChain: root.pem, ctlog: {} })).toMatch('does not include required embedded SCT');
});
