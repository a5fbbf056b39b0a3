import type { Bus } from '@reeve/bus';
import type { ConstraintIndex } from '@reeve/constraints';
import * as z from 'zod';
import type { Sighting } from '../correlator/sighting.ts';

const SUBJECT = 'reeve.violations';
const FORMAT = 1;

const violationSchema = z.object({
  format: z.literal(FORMAT),
  at: z.number(),
  namespace: z.string(),
  constraint: z.string(),
  reason: z.string(),
  object: z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string().optional() }),
  isStored: z.boolean(),
});

/** Any replica may answer the advisory webhook, and this takes what it found to the leader. Nothing is stored. */
export function announceViolation(bus: Pick<Bus, 'announce'>, { constraint, ...rest }: Sighting): void {
  bus.announce(SUBJECT, { ...rest, format: FORMAT, constraint: constraint.uid });
}

export function followViolations(
  bus: Pick<Bus, 'listen'>,
  index: Pick<ConstraintIndex, 'get' | 'asIn'>,
  receive: (sighting: Sighting) => void,
  signal: AbortSignal,
): Promise<void> {
  const read = (text: string): void => {
    const { data } = violationSchema.safeParse(JSON.parse(text));
    const constraint = data && index.get(data.constraint);
    if (!data || !constraint) return;
    const { at, namespace, reason, object, isStored } = data;
    const here = index.asIn(namespace, constraint);
    receive({
      occasion: 'Violated',
      at,
      namespace,
      reason,
      isStored,
      constraint: here,
      object: { ...object, namespace },
    });
  };
  return bus.listen(SUBJECT, read, signal);
}
