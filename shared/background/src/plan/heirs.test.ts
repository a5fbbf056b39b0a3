import { expect, test } from 'vitest';
import { originOf } from '../outputs/origin.ts';
import { generated, generating, holding, matching, OUTPUT } from '../scene.test-support.ts';

const RETIRED = { retired: [{ rule: 'rule', keep: false }] };
const EXISTING = { generateExisting: true };

test('a renamed rule keeps its output, though a repair that does not name it runs first', async () => {
  const scene = await generated([generating(EXISTING)]);
  scene.setRules([generating(EXISTING, { name: 'renamed' })]);
  expect(await scene.sync(RETIRED)).toEqual([`update ${OUTPUT}`]);
  expect(originOf(scene.cluster.find(OUTPUT))).toMatchObject({ created: true, claims: [{ rule: 'renamed' }] });
});

test("when a Namespace's label moves a trigger to another rule, their output changes in place", async () => {
  const label = (cluster, tier) => cluster.put('Namespace team', { metadata: { labels: { tier } } });
  const rules = ['tin', 'gold'].map((tier) =>
    generating(
      { ...EXISTING, ...holding(tier) },
      { name: tier, match: matching({ namespaceSelector: { matchLabels: { tier } } }) },
    ),
  );
  const scene = await generated(rules, (cluster) => label(cluster, 'tin'));
  label(scene.cluster, 'gold');
  expect(await scene.sync()).toEqual([`update ${OUTPUT}`]);
  expect(scene.cluster.find(OUTPUT).data).toEqual({ value: 'gold' });
});

test.each([
  ['does not cover existing triggers', generating({}, { name: 'other' })],
  [
    'has conditions that cannot be evaluated',
    generating(EXISTING, {
      name: 'other',
      preconditions: { all: [{ key: '{{ request.object.absent.field }}', operator: 'Equals', value: 'x' }] },
    }),
  ],
])('a rule that %s inherits nothing', async (_, rule) => {
  const scene = await generated();
  scene.setRules([rule]);
  expect(await scene.sync(RETIRED)).toEqual([`delete ${OUTPUT}`]);
});
