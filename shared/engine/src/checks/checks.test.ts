import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cluster, OUTPUT, policyOf } from '../../test/fixtures.ts';
import { checkPolicyScopes, checkPolicyUpdate, compilePolicy } from '../index.ts';

const targets = [{ apiVersion: 'v1', kind: 'Secret' }];
const clone = { namespace: 'other', name: 'a' };
const withValue = (value) => ({ generate: { ...OUTPUT, data: { value } } });
const pods = (resources, rest = {}) => ({ any: [{ resources: { kinds: ['Pod'], ...resources }, ...rest }] });
const problem = (path, message) => ({ path: `spec.rules[0]${path}`, message: expect.stringContaining(message) });

test.each([
  [
    { generate: undefined, verifyImages: [{ mutateDigest: false }] },
    '.verifyImages[0]',
    'An image reference is required',
  ],
  [
    { mutate: { targets, patchStrategicMerge: { $retainKeys: [] } } },
    '.mutate.patchStrategicMerge.$retainKeys',
    'not supported',
  ],
  [{ generate: { ...OUTPUT, synchronise: true } }, '.generate.synchronise', 'did you mean "synchronize"?'],
  [{ preconditions: { all: [{ key: 1, operator: 'Equals', Value: 1 }] } }, '.preconditions.all[0].Value', '"value"?'],
  [{ imageExtractors: { Task: [] } }, '.imageExtractors', 'only be defined for verifyImages'],
  [{ celPreconditions: [{ name: 'a', expression: 'true' }] }, '.celPreconditions', 'only be used with validate.cel'],
  [{ match: pods({}, { roles: ['admin'] }) }, '.match.any[0].roles[0]', 'namespace:name format'],
  [
    { match: pods({}, { clusterRoles: ['a'] }) },
    '.match.any[0].clusterRoles',
    'invalid variable used',
    { background: true },
  ],
  [
    { match: pods({ kinds: ['*'] }), mutate: { patchStrategicMerge: { spec: {} } } },
    '.match.any[0].resources.kinds',
    'metadata field',
  ],
  [
    { context: [{ name: 'a', apiCall: { urlPath: '/a', service: { url: 'b' } } }] },
    '.context[0].apiCall',
    'URLPath cannot',
  ],
  [
    { mutate: { foreach: [{ list: 'a', context: [], foreach: [{ list: 'b', patchStrategicMerge: {} }] }] } },
    '.mutate.foreach[0]',
    'cannot contain other declarations',
  ],
  [{ preconditions: { all: [{ key: 1, operator: 'Is', value: 1 }] } }, '.preconditions.all[0].operator', 'is invalid'],
  [
    { preconditions: [{ key: '{{ request.operation }}', operator: 'Equals', value: 'PUT' }] },
    '.preconditions[0].value',
    "'PUT'",
  ],
  [{ generate: undefined }, '', 'No operation defined'],
  [{ match: { any: [{ resources: { names: ['a'] } }] } }, '.match.any[0].resources', 'kind attribute is mandatory'],
  [{ match: pods({ names: ['{{ request.name }}'] }) }, '.match', 'should not have variables'],
  [{ exclude: pods({}) }, '', 'empty set'],
  [{ generate: { ...OUTPUT, data: {}, clone } }, '.generate', 'only one of generate patterns'],
  [withValue('{{ nothing.here }}'), '.generate.data.value', 'variable nothing.here must match'],
  [withValue('{{ element }}'), '.generate.data.value', 'outside of foreach'],
  [withValue('{{ request.[ }}'), '.generate.data.value', 'invalid JMESPath'],
  [withValue('$(HOME)'), '', 'not resolved'],
  [{ context: [{ name: 'request', variable: { value: 1 } }] }, '.context[0]', 'pre-defined variable'],
  [{ context: Array(201).fill({ name: 'a', variable: { value: 1 } }) }, '.context', 'at most 200'],
  [
    { mutate: { targets: [{ kind: '{{ target.kind }}' }], patchStrategicMerge: {} } },
    '.mutate.targets[0].kind',
    'mutate.targets',
  ],
  [
    { mutate: { targets, patchesJson6902: '- {op: add, path: a, value: 1}' } },
    '.mutate.patchesJson6902',
    'forward slash',
  ],
  [{ mutate: { targets, patchesJson6902: '- [' } }, '.mutate.patchesJson6902', 'line 2'],
  [withValue('{{ request.userInfo }}'), '.generate.data.value', 'background mode', { background: true }],
  [
    { generate: { ...OUTPUT, clone } },
    '.generate.namespace',
    'cannot clone resources from other',
    { namespace: 'team' },
  ],
  [{}, '.generate.namespace', 'cannot generate resources in other', { namespace: 'elsewhere' }],
])('refuses %#', (rule, path, message, spec?) => {
  expect(compilePolicy(policyOf(rule, spec))).toMatchObject({ ok: false, problems: [problem(path, message)] });
});

test('accepts empty blocks, nulls and settings that mean nothing here', () => {
  const rule = { exclude: null, validate: {}, generate: { ...OUTPUT, clone: {}, cloneList: {} } };
  const spec = {
    schemaValidation: false,
    validationFailureAction: 'Enforce',
    webhookConfiguration: { failurePolicy: 'Ignore' },
  };
  expect(compilePolicy(policyOf(rule, spec)).policy).toMatchObject({
    ref: { kind: 'ClusterPolicy', name: 'policy' },
    admission: true,
    failurePolicy: 'Ignore',
    applyRules: 'All',
  });
});

test('gives a verdict on any input, and never throws', () => {
  const text = fc.string({
    unit: fc.constantFrom('{{', '}}', '{', "'", '"', '`', '\\', '@', '$(', ')', 'request', '[', '- ', '\n'),
  });
  const junk = fc.oneof(text, fc.jsonValue({ maxDepth: 3 }));
  fc.assert(
    fc.property(junk, text, (value, source) => {
      const patches = [{ patchStrategicMerge: value }, { patchesJson6902: source }];
      const rules = [
        withValue(value),
        { preconditions: value },
        ...patches.map((patch) => ({ mutate: { targets, ...patch } })),
      ];
      for (const raw of [value, ...rules.map((rule) => policyOf(rule))]) {
        const result = compilePolicy(raw);
        expect(result.ok ? result.policy.rules : result.problems).not.toHaveLength(0);
      }
    }),
    { seed: 1, numRuns: 150 },
  );
  const deep = Array.from({ length: 50_000 }).reduce((inner) => [inner], 1);
  expect(compilePolicy(policyOf(withValue(deep))).problems[0].message).toContain('levels deep');
});

const list = (kinds, namespace) => ({ generate: { namespace: 'team', cloneList: { kinds, namespace } } });

test.each([
  [{ generate: { ...OUTPUT, namespace: undefined } }, '.generate.namespace', 'must be set'],
  [{ generate: { ...OUTPUT, kind: 'Node' } }, '.generate.namespace', 'must not be set'],
  [list(['v1/Secret', 'v1/Node'], 'a'), '.generate.cloneList.kinds', 'mixed scope'],
  [list(['v1/Secret']), '.generate.cloneList.namespace', 'is required'],
  [list(['v1/Node'], 'a'), '.generate.cloneList.namespace', 'is forbidden'],
  [{ match: pods({ kinds: ['Node'] }) }, '.match.any[0].resources.kinds[0]', 'Cluster wide', { namespace: 'team' }],
  [
    { match: pods({ kinds: ['Pod/exec'] }), validate: { deny: {} } },
    '.match',
    'with subresource',
    { background: true },
  ],
])('finds the wrong scope %#', async (rule, path, message, spec?) => {
  expect(await checkPolicyScopes(policyOf(rule, spec), cluster([], { slow: true }))).toEqual([problem(path, message)]);
});

test('passes a kind that is not served yet', async () => {
  expect(
    await checkPolicyScopes(policyOf({ generate: { apiVersion: 'a.io/v1', kind: 'Later', name: 'a' } }), cluster()),
  ).toEqual([]);
});

const synchronised = { generate: { ...OUTPUT, synchronize: true } };

test.each([
  [synchronised, withValue('new'), 0, 0],
  [{}, { match: pods({ name: 'a' }) }, 0, 0],
  [synchronised, { ...synchronised, match: pods({ name: 'a' }) }, 1, 0],
  [{}, { name: 'renamed' }, 1, 0],
  [{}, { generate: { ...OUTPUT, name: 'moved' } }, 0, 1],
])('judges the update %#', (old, next, refusals, warned) => {
  const { problems, warnings } = checkPolicyUpdate(policyOf(old), policyOf(next));
  expect(problems.map(({ message }) => message)).toEqual(
    Array(refusals).fill(expect.stringContaining('immutable fields')),
  );
  expect(warnings).toEqual(Array(warned).fill(expect.stringContaining('stale targets')));
});

const copying = { ...OUTPUT, data: undefined, clone: { namespace: 'a', name: 'b' }, synchronize: true };

test.each([
  ['synchronised data', synchronised.generate, 'other', true],
  ['a copy that goes with its rule', { ...copying, orphanDownstreamOnPolicyDelete: false }, 'other', true],
  ['a copy', copying, 'other', false],
  ['orphaned data', { ...synchronised.generate, orphanDownstreamOnPolicyDelete: true }, 'other', false],
  ['unsynchronised data', OUTPUT, 'other', false],
  ['a rule that only moves', synchronised.generate, 'old', false],
])('warns of deletions only where an update causes them: %s', (_, generate, name, deletes) => {
  const { warnings } = checkPolicyUpdate(
    policyOf({ name: 'old', generate }),
    policyOf({ name, generate: { ...OUTPUT, name: 'moved' } }),
  );
  expect(warnings).toEqual([
    expect.stringContaining('stale targets'),
    ...(deletes ? [expect.stringContaining('rule old is removed: the outputs that it created are deleted')] : []),
  ]);
});
