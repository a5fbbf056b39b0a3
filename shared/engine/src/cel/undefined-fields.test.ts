import { expect, test } from 'vitest';
import { celPolicyOf, compiled, rulesFor } from '../../test/cel-fixtures.ts';
import { policyOf } from '../../test/fixtures.ts';
import { undefinedFields } from './undefined-fields.ts';

const schemas = {
  Pod: { properties: { spec: { allOf: [{ $ref: '#/components/schemas/PodSpec' }] } } },
  PodSpec: { properties: { hostNetwork: { type: 'boolean' }, nodeSelector: { additionalProperties: {} } } },
  Secret: { properties: { data: { additionalProperties: {} } } },
};
const sources = {
  resolveKinds: ({ kind, plural }) => [{ apiVersion: 'v1', kind: { pods: 'Pod', secrets: 'Secret' }[plural] ?? kind }],
  schemaOf: async ({ kind }) => schemas[kind] && { root: schemas[kind], named: schemas },
};
const warningsOf = (raw) => undefinedFields(compiled(raw), raw, sources);
const checking = (expression, resources = ['pods']) =>
  celPolicyOf('ValidatingPolicy', { matchConstraints: rulesFor(resources), validations: [{ expression }] });

test('names the field that the kind lacks, and the nearest that it has', async () => {
  expect(await warningsOf(checking('!has(object.spec.hostNetwrk)'))).toEqual([
    `undefined field 'hostNetwrk'; object.spec has no such field: did you mean "hostNetwork"?`,
  ]);
});

test.each([
  ['object.spec.nodeSelector.zone == "a"', ['pods']],
  ['has(object.data) || has(object.spec)', ['pods', 'secrets']],
  ['has(object.command)', ['pods/exec']],
])('%s is no mistake for %j', async (expression, resources) => {
  expect(await warningsOf(checking(expression, resources))).toEqual([]);
});

test('of a classic policy, only the CEL is looked at', async () => {
  const validating = (validate) => policyOf({ generate: undefined, validate });
  expect(await warningsOf(validating({ cel: { expressions: [{ expression: 'object.replicas > 1' }] } }))).toEqual([
    "rule rule: undefined field 'replicas'; object has no such field",
  ]);
  expect(await warningsOf(validating({ pattern: { replicas: '>1' } }))).toEqual([]);
});
