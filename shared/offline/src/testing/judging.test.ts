import { expect, test } from 'vitest';
import { classic, object, settings, tested } from '../../test/fixtures.ts';
import { parseSelector, type Expectation } from '../index.ts';

const needsOwner = classic({ validate: { pattern: { data: { owner: '?*' } } } });
const files = { 'policy.yaml': needsOwner, 'resources.yaml': [settings('owned', { owner: 'a' }), settings('stray')] };

test('compares each result with its expectation', async () => {
  const results = [
    { resources: ['owned'], result: 'pass' },
    { resources: ['default/stray'], result: 'fail' },
    { resources: ['stray'], result: 'pass' },
    { resourceSpecs: [{ version: 'v1', namespace: 'default', name: 'owned' }], result: 'skip' },
  ];
  const { reasons, rows, warnings } = await tested(files, { results });
  expect(reasons).toEqual(['Ok', 'Ok', 'FAILED Want pass, got fail', 'FAILED Want skip, got pass']);
  expect(rows[2]).toMatchObject({
    resource: 'v1/ConfigMap/default/stray',
    message: expect.stringContaining('/owner/'),
  });
  expect(warnings).toEqual([]);
});

test('takes a failure of a policy that is not scored as a warning', async () => {
  const policy = { ...needsOwner, metadata: { name: 'p', annotations: { 'policies.kyverno.io/scored': 'false' } } };
  const results = [{ resources: ['stray'], result: 'warn' }];
  expect((await tested({ ...files, 'policy.yaml': policy }, { results })).reasons).toEqual(['Ok']);
});

test('fails an expectation on a policy that is not there, or is refused', async () => {
  const missing = await tested(files, { results: [{ policy: 'q', resources: ['owned'], result: 'pass' }] });
  expect(missing.reasons).toEqual(['FAILED Not found']);
  const wrong = { ...files, 'policy.yaml': classic({ validate: { patern: {} } }) };
  const refused = await tested(wrong, { results: [{ resources: ['owned'], result: 'pass' }] });
  expect(refused.reasons).toEqual(['FAILED Invalid Policy']);
  expect(refused.rows[0]?.message).toContain('spec.rules[0].validate.patern');
});

test.each([
  ['a misspelt rule', { rule: 'rr', resources: ['owned'] }, ['Excluded'], 'has no rule "rr" (did you mean "r"?)'],
  ['a misspelt resource', { resources: ['owned', 'strey'] }, ['Ok'], 'no resource "strey" (did you mean "stray"?)'],
  ['a resource that is not matched', { resources: ['token'] }, ['Excluded'], 'gave no result for Secret token'],
])('warns of %s, and fails it when strict', async (_, expected, reasons, warning) => {
  const withSecret = { ...files, 'resources.yaml': [...files['resources.yaml'], object('Secret', 'token')] };
  const results = [{ ...expected, result: 'pass' }];
  const lenient = await tested(withSecret, { results });
  expect(lenient.reasons).toEqual(reasons);
  expect(lenient.warnings).toEqual([expect.stringContaining(warning)]);
  expect((await tested(withSecret, { results }, true)).reasons).toEqual([`FAILED ${reasons[0]}`]);
});

test('checks every resource when the expectation names none of them', async () => {
  const { reasons } = await tested(files, { results: [{ resources: ['nothing'], result: 'pass' }] });
  expect(reasons).toEqual(['Ok', 'FAILED Want pass, got fail']);
});

test('has no doubt about a namesake of another kind', async () => {
  const twins = { ...files, 'resources.yaml': [object('Secret', 'owned'), settings('owned', { owner: 'a' })] };
  const { reasons, warnings } = await tested(twins, { results: [{ resources: ['owned'], result: 'pass' }] }, true);
  expect([reasons, warnings]).toEqual([['Excluded', 'Ok'], []]);
});

const mutating = {
  'policy.yaml': classic({ mutate: { patchStrategicMerge: { data: { size: 'small' } } } }),
  'resources.yaml': settings('a'),
};
const patchedAs = (expected: object, more = {}) =>
  tested(
    { ...mutating, 'patched.yaml': expected },
    { results: [{ resources: ['a'], patchedResources: 'patched.yaml', result: 'pass', ...more }] },
  );

test('compares a mutated resource, overlooking what is empty, and shows a diff', async () => {
  expect((await patchedAs(settings('a', { size: 'small' }, { labels: {}, finalizers: [] }))).reasons).toEqual(['Ok']);
  const { reasons, rows } = await patchedAs(settings('a', { size: 'large' }));
  expect(reasons).toEqual(['FAILED Resource diff']);
  expect(rows[0]?.diff).toContain('-  size: large\n+  size: small');
});

test('warns when the file of patched resources lacks the resource, and fails if asked to', async () => {
  const lenient = await patchedAs(settings('b'));
  expect([lenient.reasons, lenient.warnings]).toEqual([
    ['Excluded'],
    [expect.stringContaining('not found in manifest')],
  ]);
  expect((await patchedAs(settings('b'), { failOnMissingResources: true })).reasons).toEqual(['FAILED Resource error']);
});

test('compares copies of a clone source, whether or not they have the labels of an output', async () => {
  const clone = { namespace: 'vault', name: 'key' };
  const labels = { 'app.kubernetes.io/managed-by': 'kyverno', 'generate.kyverno.io/policy-name': 'p' };
  const copying = {
    'policy.yaml': classic({ generate: { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'key', clone } }),
    'resources.yaml': settings('a'),
    'source.yaml': object('Secret', 'key', { data: { k: 'eA==' } }, { namespace: 'vault' }),
    'right.yaml': object('Secret', 'key', { data: { k: 'eA==' } }, { namespace: 'shop', labels }),
    'wrong.yaml': object('Secret', 'key', { data: { k: 'eQ==' } }, { namespace: 'shop' }),
  };
  const results = [['right.yaml'], ['wrong.yaml'], ['source.yaml'], ['wrong.yaml', 'right.yaml']].map((files) => ({
    generatedResources: files,
    cloneSourceResource: 'source.yaml',
    result: 'pass',
  }));
  const { reasons } = await tested(copying, { results });
  expect(reasons).toEqual(['Ok', 'FAILED Resource diff', 'FAILED Resource error', 'Ok']);
  const sourceless = await tested(copying, { results: [{ generatedResource: 'right.yaml', result: 'pass' }] }, true);
  expect(sourceless.rows).toMatchObject([
    { passed: false, message: expect.stringContaining('vault/key was not found') },
  ]);
});

test('compares the mutated target that an expectation names', async () => {
  const targets = [{ apiVersion: 'v1', kind: 'Secret', namespace: 'default', name: 't' }];
  const existing = {
    'policy.yaml': classic({ mutate: { targets, patchStrategicMerge: { type: '{{ request.object.data.type }}' } } }),
    'resources.yaml': settings('a', { type: 'Opaque' }),
    'targets.yaml': object('Secret', 't'),
    'patched.yaml': object('Secret', 't', { type: 'Opaque' }),
  };
  const results = ['patched.yaml', 'targets.yaml'].map((file) => ({
    resources: ['t'],
    patchedResources: file,
    result: 'pass',
  }));
  const { reasons } = await tested(existing, { targetResources: ['targets.yaml'], results });
  expect(reasons).toEqual(['Ok', 'FAILED Resource diff']);
});

test('selects expectations, and of their resources only those asked for', () => {
  const expected = { policy: 'limits', rule: 'cpu', resources: ['web-1', 'db'] } as Expectation;
  expect(parseSelector('policy=lim*, resource=web-?')(expected)?.resources).toEqual(['web-1']);
  expect(parseSelector('rule=memory')(expected)).toBeUndefined();
  expect(() => parseSelector('kind=Pod')).toThrow('"kind=Pod" is not policy=NAME');
});

test('skips a classic policy that fails its checks, with a warning, unless it is strict', async () => {
  const invalid = {
    ...files,
    'policy.yaml': classic({ validate: { deny: {} } }, { admission: false, background: false }),
  };
  const results = [{ resources: ['owned'], result: 'fail' }];
  const { reasons, warnings } = await tested(invalid, { results });
  expect(reasons).toEqual(['Invalid Policy']);
  expect(warnings).toEqual([
    expect.stringContaining('disabling both admission and background'),
    expect.stringContaining('nothing of it is tested'),
  ]);
  expect((await tested(invalid, { results }, true)).reasons).toEqual(['FAILED Invalid Policy']);
});

test('fails a policy that Kyverno would run and Reeve does not', async () => {
  const unsupported = { ...files, 'policy.yaml': classic({ validate: { assert: { object: {} } } }) };
  const { reasons } = await tested(unsupported, { results: [{ resources: ['owned'], result: 'pass' }] });
  expect(reasons).toEqual(['FAILED Invalid Policy']);
});

test('warns of a missing file, but refuses it when it is the first of its list, or when strict', async () => {
  const results = [{ resources: ['owned'], cloneSourceResource: 'lost.yaml', result: 'pass' }];
  const resources = ['resources.yaml', 'gone.yaml'];
  expect(await tested(files, { resources, results })).toMatchObject({
    reasons: ['Ok'],
    warnings: ['gone.yaml: no such file or directory', 'lost.yaml: no such file or directory'],
  });
  await expect(tested(files, { resources, results }, true)).rejects.toThrow('gone.yaml: no such file');
  await expect(tested(files, { resources: resources.toReversed(), results })).rejects.toThrow(
    'gone.yaml: no such file',
  );
});
