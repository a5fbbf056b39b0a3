import { Bucket } from '@reeve/bus';
import type { JsonObject } from '@reeve/json';
import { FORMAT, policyToken } from '@reeve/requests';
import * as z from 'zod';
import { setUpPolicy } from './policies.ts';
import type { Stack } from './stack.ts';
import { until } from './until.ts';

const historySchema = z.object({ published: z.object({ generation: z.int() }).optional() });

/**
 * Sets up a new synchronised policy, and resolves once the reconciler has been through it. That pass follows Ready, and
 * would add a request of its own for a trigger that it met, which upsets a test that counts attempts.
 */
export async function setUpPastFirstPass(stack: Stack, name: string, rules: JsonObject[]): Promise<void> {
  // A first tick that met the policy would put a pass on record before the one that follows Ready.
  await until('the first tick', () => stack.metric('reconciler', 'ticks_total'), 60_000);
  await setUpPolicy(stack, name, rules);
  const history = new Bucket(stack.bus, {
    name: 'reeve-policies',
    format: FORMAT,
    parse: (value) => historySchema.parse(value),
  });
  const key = policyToken({ kind: 'ClusterPolicy', name });
  await until(`the first pass over ${name}`, async () => (await history.get(key))?.published, 60_000);
}
