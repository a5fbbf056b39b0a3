import { expect } from 'vitest';
import { createAll, eventually, outputsOf } from '../harness/cluster.ts';
import { CONFIG_MAP, namespace, numbered } from '../harness/objects.ts';
import { applyPolicy } from '../harness/policies.ts';
import { overhearRequests, untilDrained } from '../harness/requests.ts';
import type { Stack } from '../harness/stack.ts';

const ACCEPTED = 10;

/** A GeneratingPolicy whose `matchConditions` accept ten of `count` namespaces publishes ten requests. No tick may be due. */
export async function expectNoPhantomRequests(stack: Stack, count: number): Promise<void> {
  const ref = { kind: 'GeneratingPolicy', name: 'few-of-many' } as const;
  const names = numbered('many', count);
  const chosen = names.filter((_, index) => index % (count / ACCEPTED) === 0);
  await createAll(
    stack,
    names.map((name) => namespace(name, { chosen: String(chosen.includes(name)) })),
  );

  const published = await overhearRequests(stack, ref);
  const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['namespaces'], operations: ['CREATE'] };
  const value = "{ apiVersion: v1, kind: ConfigMap, metadata: { name: out, namespace: '(( object.metadata.name ))' } }";
  await applyPolicy(stack, {
    apiVersion: 'policies.kyverno.io/v1',
    kind: ref.kind,
    metadata: { name: ref.name },
    spec: {
      evaluation: { generateExisting: { enabled: true } },
      matchConstraints: { resourceRules: [rule] },
      matchConditions: [{ name: 'chosen', expression: 'object.metadata.?labels.chosen.orValue("") == "true"' }],
      generate: [{ template: { interpolate: 'cel', value } }],
    },
  });
  await eventually(async () => {
    const outputs = await outputsOf(stack, ref.name, CONFIG_MAP);
    expect(outputs.map(({ metadata }) => metadata.namespace).sort()).toEqual(chosen.toSorted());
  }, 120_000);
  await untilDrained(stack, ref);
  expect(published).toHaveLength(ACCEPTED);
}
