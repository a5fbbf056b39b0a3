import { expect } from 'vitest';
import { createAll, eventually, outputsOf } from '../harness/cluster.ts';
import { refIn, type Family, type Generation } from '../harness/families.ts';
import { CONFIG_MAP, namespace, numbered } from '../harness/objects.ts';
import { applyPolicy } from '../harness/policies.ts';
import { overhearRequests, untilDrained } from '../harness/requests.ts';
import type { Stack } from '../harness/stack.ts';

const ACCEPTED = 10;

/** A policy whose conditions accept ten of `count` namespaces publishes ten requests. No tick may be due. */
export async function expectNoPhantomRequests(stack: Stack, family: Family, count: number): Promise<void> {
  const ref = refIn(family, `few-of-many-${family.family}`);
  const names = numbered(`many-${family.family}`, count);
  const chosen = names.filter((_, index) => index % (count / ACCEPTED) === 0);
  await createAll(
    stack,
    names.map((name) => namespace(name, { trigger: ref.name, chosen: String(chosen.includes(name)) })),
  );

  const published = await overhearRequests(stack, ref);
  const generation: Generation = { triggerKind: 'Namespace', existing: true, condition: 'chosen', outputs: [{}] };
  await applyPolicy(stack, family.policy(ref.name, generation));
  await eventually(async () => {
    const outputs = await outputsOf(stack, ref.name, CONFIG_MAP);
    expect(outputs.map(({ metadata }) => metadata.namespace).sort()).toEqual(chosen.toSorted());
  }, 120_000);
  await untilDrained(stack, ref);
  expect(published).toHaveLength(ACCEPTED);
}
