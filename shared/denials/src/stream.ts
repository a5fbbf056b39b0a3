import { Journal, type Bus } from '@reeve/bus';
import { FORMAT } from './denial.ts';

export const DENIALS_STREAM = 'REEVE_DENIALS';
/** As long as Kubernetes keeps an Event by default. */
export const DENIAL_LIFE_MS = 3_600_000;

export function denialJournal(bus: Bus, replicas: number): Journal {
  return new Journal(bus, {
    name: DENIALS_STREAM,
    subject: 'reeve.denials',
    description: `Recent denials, format ${FORMAT}`,
    replicas,
    maxBytes: 16 * 2 ** 20,
    maxAgeMs: DENIAL_LIFE_MS,
  });
}
