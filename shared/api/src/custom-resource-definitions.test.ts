import { expect, test } from 'vitest';
import { customResourceDefinitions } from './index.ts';

const definitions = customResourceDefinitions();
const spec = definitions[0].spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
const rule = spec.rules.items.properties;

test('defines the classic kinds', () => {
  expect(
    definitions.slice(0, 3).map((d) => [d.metadata.name, d.spec.scope, d.spec.versions.map((v) => v.name)]),
  ).toEqual([
    ['clusterpolicies.kyverno.io', 'Cluster', ['v1', 'v2beta1']],
    ['policies.kyverno.io', 'Namespaced', ['v1', 'v2beta1']],
    ['updaterequests.kyverno.io', 'Namespaced', ['v2']],
  ]);
});

test('has the defaults that users expect, and none for orphaning', () => {
  expect([spec.admission.default, spec.validationFailureAction.default]).toEqual([true, 'Audit']);
  expect(rule.skipBackgroundRequests.default).toBe(true);
  expect(spec.rules.items.required).toEqual(['name', 'match']);
  expect(rule.generate.properties.orphanDownstreamOnPolicyDelete).not.toHaveProperty('default');
});

test('keeps free-form fields whole', () => {
  const nested = rule.mutate.properties.foreach.items.properties.foreach;
  for (const field of [rule.validate.properties.pattern, rule.preconditions, rule.generate.properties.data, nested]) {
    expect(field['x-kubernetes-preserve-unknown-fields']).toBe(true);
  }
  expect(rule.reportProperties).toEqual({ type: 'object', additionalProperties: { type: 'string' } });
});

test('serves a Namespaced kind in two versions, and its cluster-wide kind in three', () => {
  const named = (kind) => definitions.find((d) => d.spec.names.kind === kind).spec;
  expect(named('ValidatingPolicy').versions.map((v) => v.name)).toEqual(['v1beta1', 'v1', 'v1alpha1']);
  expect(named('NamespacedDeletingPolicy')).toMatchObject({
    scope: 'Namespaced',
    names: { plural: 'namespaceddeletingpolicies', shortNames: ['ndpol'] },
    versions: [
      { name: 'v1beta1', storage: true },
      { name: 'v1', storage: false },
    ],
  });
});
