import { readFileSync } from 'node:fs';
import { parseYaml } from '@reeve/yaml';
import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object } from '../../test/fixtures.ts';
import { compileException, compilePolicy, pinImages, ruleCount, validateObject } from '../index.ts';

const [SIGNED, OTHER] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const KEY = { keys: { publicKeys: 'key' } };
const BY_KEY = { attestors: [{ entries: [KEY] }] };

function classic(entry = {}, rule = {}, namespace?) {
  const verifyImages = [{ imageReferences: ['reg.io/*'], failureAction: 'Enforce', ...BY_KEY, ...entry }];
  const rules = [{ name: 'rule', match: { any: [{ resources: { kinds: ['Pod'] } }] }, verifyImages, ...rule }];
  return {
    apiVersion: 'kyverno.io/v1',
    kind: namespace ? 'Policy' : 'ClusterPolicy',
    metadata: { name: 'policy', namespace },
    spec: { rules },
  };
}

function cel(spec = {}, cosign = { key: { data: 'key' } }) {
  const resourceRules = [
    { apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE', 'UPDATE'] },
  ];
  const validations = [
    { expression: 'images.containers.all(i, verifyImageSignatures(i, [attestors.a]) > 0)', message: 'no' },
  ];
  return {
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'ImageValidatingPolicy',
    metadata: { name: 'policy' },
    spec: { matchConstraints: { resourceRules }, attestors: [{ name: 'a', cosign }], validations, ...spec },
  };
}

const pod = (image, spec = {}, metadata = {}) =>
  object('Pod', 'team/web', { metadata, spec: { containers: [{ name: 'a', image }], ...spec } });

/** In this registry the tag `signed` is signed by `key`, and nothing else by anyone. */
async function admit(
  raw,
  subject,
  { request = { operation: 'CREATE' }, objects = [], exceptions = [], pins = true, statements = [] } = {},
) {
  const { policy, problems } = compilePolicy(raw);
  expect(problems).toBeUndefined();
  const questions = [];
  const registry = {
    digestOf: async (image) => ({ digest: image.endsWith(':signed') ? SIGNED : OTHER }),
    async verify(question) {
      questions.push(question);
      return question.digest === SIGNED && question.signer.key === 'key' ? { statements } : { problem: 'unsigned' };
    },
  };
  const context = { lookups: { ...cluster(objects), registry }, exceptions };
  const candidate = { policy, rules: policy.rules };
  const pinned = pins ? (await pinImages([candidate], inputOf(subject, request), context)).object : subject;
  const results = await validateObject(candidate, inputOf(pinned, request), context);
  return { pinned, questions, said: results.map(({ status, message }) => `${status}: ${message}`).join('\n') };
}

describe('a verifyImages rule', () => {
  test('has nothing to say of other images, or of a deletion', async () => {
    expect(await admit(classic(), pod('nginx'))).toEqual({ pinned: pod('nginx'), questions: [], said: '' });
    expect((await admit(classic(), pod('reg.io/a:1'), { request: { operation: 'DELETE' } })).said).toBe('');
    expect(ruleCount(compilePolicy(classic()).policy)).toEqual({
      validate: 0,
      mutate: 0,
      generate: 0,
      verifyimages: 1,
    });
  });

  test('judges the final object, whatever became of it after pinning', async () => {
    const annotations = { 'kyverno.io/verify-images': JSON.stringify({ [`reg.io/a@${OTHER}`]: 'pass' }) };
    const forged = pod(`reg.io/a:signed@${OTHER}`, {}, { annotations });
    expect((await admit(classic(), forged, { pins: false })).said).toMatch(/^fail.*unsigned$/);
    expect((await admit(classic(), forged, { request: { operation: 'UPDATE', oldObject: forged } })).said).toMatch(
      /^fail/,
    );
  });

  test('lets an object that is being deleted change, but for its images', async () => {
    const going = (image) => pod(image, {}, { deletionTimestamp: '2030-01-01T00:00:00Z' });
    const request = { operation: 'UPDATE', oldObject: going('reg.io/a:1') };
    expect((await admit(classic(), going('reg.io/a:1'), { request })).said).toBe('');
    expect((await admit(classic(), going('reg.io/a:2'), { request })).said).toMatch(/^fail/);
    expect((await admit(classic(), going('reg.io/a:1'))).said).toMatch(/^fail/);
  });

  test.each([
    [{ mutateDigest: false }, 'reg.io/a:signed', 'fail: missing digest for reg.io/a:signed'],
    [
      { mutateDigest: false, verifyDigest: false },
      'reg.io/a:signed',
      'pass: verified image signatures for reg.io/a:signed',
    ],
    [{ attestors: [] }, 'reg.io/a:1', `fail: unverified image reg.io/a@${OTHER}`],
    [{ attestors: [], required: false }, 'reg.io/a:1', 'pass: image verified'],
    [{ attestors: [], imageReferences: [], image: 'reg.io/*', key: 'key' }, 'reg.io/a:signed', 'pass: verified'],
    [{ attestors: [], imageReferences: [], image: 'reg.io/*', key: 'other' }, 'reg.io/a:signed', 'fail'],
    [{ imageReferences: ['reg.io/a:*'] }, `reg.io/a:1@${OTHER}`, 'fail'],
    [{ skipImageReferences: ['reg.io/a:debug'] }, 'reg.io/a:debug', 'skip: skipping image reference'],
    [{ skipImageReferences: ['reg.io/a:signed'] }, `reg.io/a:signed@${OTHER}`, 'fail'],
  ])('with %j says of %s: %s', async (entry, image, said) => {
    expect((await admit(classic(entry), pod(image))).said).toMatch(new RegExp(`^${said}`));
  });

  test('takes a key from a variable, and passes on the pull Secrets', async () => {
    const context = [{ name: 'keys', configMap: { namespace: 'team', name: 'keys' } }];
    const entry = {
      attestors: [{ entries: [{ keys: { publicKeys: '{{ keys.data.ours }}' } }] }],
      imageRegistryCredentials: { secrets: ['a'] },
    };
    const objects = [object('ConfigMap', 'team/keys', { data: { ours: 'key' } })];
    const subject = pod('reg.io/a:signed', { imagePullSecrets: [{ name: 'b' }] });
    const { said, questions } = await admit(classic(entry, { context }, 'team'), subject, { objects });
    expect(said).toMatch(/^pass/);
    expect(questions[0].access.secrets).toEqual(['a', 'b'].map((name) => ({ namespace: 'team', name })));
  });

  test('counts a key that is listed twice once', async () => {
    const pem = '-----BEGIN PUBLIC KEY-----\nkey\n-----END PUBLIC KEY-----';
    const wanting = (count, ...list) => classic({ attestors: [{ count, entries: list }] });
    const subject = pod('reg.io/a:signed');
    expect((await admit(wanting(2, KEY, KEY), subject)).said).toMatch(/^fail.*repeats entries\[0\].*only 1 of the 2/);
    expect((await admit(wanting(2, { keys: { publicKeys: `${pem}\n${pem}\n` } }), subject)).said).toMatch('repeats');
    expect((await admit(wanting(1, KEY, KEY), subject)).said).toMatch(/^pass/);
    expect((await admit(wanting(undefined, KEY, KEY), subject)).said).toMatch(/^pass/);
  });

  test.each(['subject', 'issuerRegExp', 'roots'])('asks nothing when a variable leaves %s empty', async (field) => {
    const keyless = { rekor: { url: 'https://log.example' }, [field]: "{{ request.object.metadata.labels.by || '' }}" };
    const policy = classic({ attestors: [{ entries: [{ keyless }] }] });
    expect(await admit(policy, pod('reg.io/a:signed'))).toMatchObject({
      questions: [],
      said: expect.stringContaining(`the ${field} of attestor 1 came out empty`),
    });
    expect((await admit(policy, pod('reg.io/a:signed', {}, { labels: { by: 'ci' } }))).questions).not.toEqual([]);
  });

  test('refuses a predicate with more fields than its conditions can see', async () => {
    const conditions = [{ all: [{ key: '{{ critical || `0` }}', operator: 'Equals', value: 0 }] }];
    const policy = classic({ attestors: [], attestations: [{ type: 'scan', conditions, ...BY_KEY }] });
    const padding = Object.fromEntries(Array.from({ length: 1_000 }, (_, i) => [`field${i}`, i]));
    const attesting = (predicate) => admit(policy, pod('reg.io/a:signed'), { statements: [{ predicate }] });
    expect((await attesting({ critical: 0 })).said).toMatch(/^pass/);
    expect((await attesting({ ...padding, critical: 1 })).said).toMatch(/^fail.*more than 1000 fields/);
  });

  test.each([
    [undefined, '"{{ critical }}" Equals 0 does not hold'],
    ['too many', 'too many'],
  ])('says which condition of an attestation failed, when its message is %s', async (message, reason) => {
    const all = [
      { key: '{{ scanner }}', operator: 'Equals', value: 'trivy' },
      { key: '{{ critical }}', operator: 'Equals', value: 0, message },
    ];
    const policy = classic({ attestors: [], attestations: [{ type: 'scan', conditions: [{ all }], ...BY_KEY }] });
    const statements = [{ predicateType: 'scan', predicate: { scanner: 'trivy', critical: 3 } }];
    const { said } = await admit(policy, pod('reg.io/a:signed'), { statements });
    expect(said.split('and predicate scan: ')[1]).toBe(reason);
  });

  test("finds and pins a custom resource's images", async () => {
    const task = (image) => object('Task', 'team/build', { spec: { steps: [{ image }, {}] } });
    const extracting = (extractor) => ({
      match: { any: [{ resources: { kinds: ['Task'] } }] },
      imageExtractors: { Task: [extractor] },
    });
    const policy = classic({}, extracting({ path: '/spec/steps/*', value: 'image' }));
    expect((await admit(policy, task('reg.io/a:signed'))).pinned.spec).toEqual(task(`reg.io/a:signed@${SIGNED}`).spec);
    const trimming = extracting({ path: '/spec/steps/*/image', jmesPath: "trim_prefix(@, 'docker://')" });
    expect((await admit(classic({ mutateDigest: false }, trimming), task('docker://reg.io/a:1'))).said).toMatch(
      /^fail.*unsigned/,
    );
  });

  test('is skipped by an exception, and fails an object with too many images', async () => {
    const spec = {
      exceptions: [{ policyName: 'policy', ruleNames: ['rule'] }],
      match: { any: [{ resources: { kinds: ['Pod'] } }] },
    };
    const { exception } = compileException({
      apiVersion: 'kyverno.io/v2',
      kind: 'PolicyException',
      metadata: { name: 'a' },
      spec,
    });
    const excused = await admit(classic(), pod('reg.io/a:1'), { exceptions: [exception] });
    expect(excused).toEqual({ pinned: pod('reg.io/a:1'), questions: [], said: expect.stringMatching(/^skip/) });
    const initContainers = Array.from({ length: 100 }, (_, i) => ({ image: `reg.io/n${i}:signed` }));
    expect(await admit(classic(), pod('reg.io/a:signed', { initContainers }))).toMatchObject({
      questions: [],
      said: expect.stringContaining('more than 100'),
    });
  });
});

describe('an ImageValidatingPolicy', () => {
  test.each([
    [{}, pod('reg.io/a:signed'), 'pass: success'],
    [{}, pod('reg.io/a:1'), 'fail: no'],
    [{}, pod('reg.io/a:signed', { initContainers: [{ image: 'reg.io/b:1' }] }), 'is not verified: no policy performed'],
    [
      { validationConfigurations: { required: false } },
      pod('reg.io/a:signed', { initContainers: [{ image: 'reg.io/b:1' }] }),
      'pass',
    ],
    [
      { validationConfigurations: { mutateDigest: false } },
      pod('reg.io/a:signed'),
      'image reg.io/a:signed does not have a digest',
    ],
    [{ matchImageReferences: [{ glob: 'reg.io/{a,b}:[0-9]' }] }, pod('reg.io/a:1'), 'fail: no'],
    [{ matchImageReferences: [{ glob: 'reg.io/{a,b}:[!0-9]' }] }, pod('reg.io/a:1'), 'pass'],
    [{ matchImageReferences: [{ expression: "image(ref).registry() == 'reg.io'" }] }, pod('reg.io/a:1'), 'fail: no'],
    [{ matchImageReferences: [{ expression: "image(ref).registry() == 'reg.io'" }] }, pod('other.io/a:1'), 'pass'],
    [{ images: [{ name: 'own', expression: 'images.containers' }] }, pod('reg.io/a:1'), 'images depends on itself'],
    [{ images: [{ name: 'containers', expression: `['reg.io/b@${OTHER}']` }] }, pod('reg.io/a:signed'), 'fail: no'],
  ])('with %j judges a Pod (%#)', async (spec, subject, said) => {
    expect((await admit(cel(spec), subject)).said).toContain(said);
  });

  test.each([
    [{ glob: 'shop/*' }, 'shop/app:1'],
    [{ glob: 'shop/*' }, `docker.io/shop/app:1@${OTHER}`],
    [{ glob: 'docker.io/shop/*' }, `shop/app@${OTHER}`],
    [{ glob: 'reg.io/a' }, 'reg.io/a'],
    [{ glob: 'reg.io/a' }, `reg.io/a:latest@${OTHER}`],
    [{ expression: "ref.startsWith('shop/')" }, 'shop/app:1'],
  ])('that selects %j verifies %s, however pinning spells it', async (reference, image) => {
    expect((await admit(cel({ matchImageReferences: [reference] }), pod(image))).said).toBe('fail: no');
  });

  test('takes a key from an expression', async () => {
    const variables = [{ name: 'keys', expression: "resource.Get('v1', 'configmaps', 'team', 'keys')" }];
    const policy = cel({ variables }, { key: { expression: 'variables.keys.data.ours' } });
    const objects = [object('ConfigMap', 'team/keys', { data: { ours: 'key' } })];
    expect((await admit(policy, pod('reg.io/a:signed'), { objects })).said).toBe('pass: success');
  });
});

test.each(['cluster-policy', 'image-validating-policy'])('the example %s admits what its key signed', async (name) => {
  const raw = parseYaml(
    readFileSync(new URL(`../../../../examples/signed-images/${name}.yaml`, import.meta.url), 'utf8'),
  );
  const objects = [object('Secret', 'reeve/release-key', { data: { 'cosign.pub': btoa('key') } })];
  expect((await admit(raw, pod('reg.io/shop/app:signed'), { objects })).said).toMatch(/^pass/);
  expect((await admit(raw, pod('reg.io/shop/app:1'), { objects })).said).toMatch(/^fail/);
  expect((await admit(raw, pod('reg.io/shop/app:signed'))).said).toMatch(/^fail/);
});

const entries = (...list) => ({ attestors: [{ entries: list }] });

test.each([
  [classic(entries({ keys: { kms: 'awskms:///alias/a' } })), 'entries[0].keys.kms', 'KMS keys are not supported'],
  [
    classic({ imageRegistryCredentials: { providers: ['default', 'amazon'] } }),
    'providers[1]',
    'amazon is not supported',
  ],
  [classic({ failureAction: 'Audit' }), 'mutateDigest', 'must be set to false'],
  [classic({ attestors: [{ count: 2, entries: [KEY] }] }), 'attestors[0]', 'Count cannot exceed'],
  [classic(entries({})), 'entries[0]', 'keys, certificates, keyless, or a nested attestor is required'],
  [classic(entries({ attestor: { entries: [] } })), 'entries[0].attestor', 'An entry is required'],
  [classic({ type: 'Notary' }), 'entries[0]', 'Keys field is not allowed'],
  [classic({ imageReferences: ['{{ request.name }}'] }), 'imageReferences', 'variables are not allowed'],
  [
    classic(entries({ keys: { secret: { namespace: 'reeve', name: 'a' } } }), {}, 'team'),
    'verifyImages[0]',
    'different from policy namespace',
  ],
  [cel({}, { key: { kms: 'gcpkms://projects/a' } }), 'cosign.key.kms', 'KMS keys are not supported'],
  [
    cel({}, { keyless: { identities: [{ subject: 'ci' }] }, tuf: { mirror: 'https://tuf.example' } }),
    'cosign.tuf',
    'tuf is not supported',
  ],
  [cel({}, { keyless: { identities: [] } }), 'keyless.identities', 'anyone at all'],
  [cel({}, { keyless: { identities: [{ subject: 'ci' }, { subject: '' }] } }), 'keyless.identities', 'anyone at all'],
  [cel({}, { key: { data: 'key' }, keyless: { identities: [{ subject: 'ci' }] } }), 'attestors[0]', 'only one of'],
  [cel({ attestors: [{ name: 'a', cosign: { key: { data: 'key' } }, notary: {} }] }), 'attestors[0]', 'only one of'],
  [
    classic({ type: 'Notary', ...entries({ certificates: { cert: 'a' }, annotations: { stage: 'prod' } }) }),
    'entries[0].annotations',
    'not checked for type Notary',
  ],
  [
    classic({ additionalExtensions: { githubWorkflowRef: 'main' } }),
    'additionalExtensions',
    'no effect without issuer',
  ],
  [
    cel({ validations: [{ expression: "verifyImageSignatures('i', [attestors.a, attestors.nope]) > 0" }] }),
    'validations[0].expression',
    'spec.attestors has no entry named "nope"',
  ],
  [
    cel({ variables: [{ name: 'v', expression: 'attestations.nope' }] }),
    'variables[0].expression',
    'spec.attestations has no entry named "nope"',
  ],
  [cel({ credentials: { providers: ['google'] } }), 'providers[0]', 'google is not supported'],
  [cel({ matchImageReferences: [{ glob: '{a' }] }), 'glob', 'malformed'],
])('a policy is refused by name (%#)', (raw, place, reason) => {
  expect(compilePolicy(raw).problems).toEqual([
    { path: expect.stringContaining(place), message: expect.stringContaining(reason) },
  ]);
});
