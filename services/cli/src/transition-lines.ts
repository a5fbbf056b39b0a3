import { describeObject } from '@reeve/api';
import type { Transition } from '@reeve/requests';
import { printable } from './printable.ts';

const PAST_TENSE: Record<string, string> = {
  create: 'created',
  apply: 'applied',
  update: 'updated',
  delete: 'deleted',
  mutate: 'mutated',
};

/** One line for the transition, and one for each write that it reports. */
export function transitionLines({
  at,
  policy,
  trigger,
  cause,
  state,
  outcome,
  writes = [],
  attempts,
  error,
}: Transition): string[] {
  const request = `${policy.name.padEnd(20)} ${`${cause} ${describeObject(trigger)}`.padEnd(30)}`;
  const detail = error ? ` after attempt ${attempts}: ${error}` : outcome && outcome !== 'done' ? ` (${outcome})` : '';
  return [
    `  ${at.slice(11, 23)}  ${request} ${state}${detail}`,
    ...writes.map(
      ({ action, object }) => `${' '.repeat(16)}-> ${PAST_TENSE[action] ?? action} ${describeObject(object)}`,
    ),
  ].map(printable);
}

/** Leaves out ticks that change nothing, and the Failed in which a retry starts, which was told when it happened. */
export function newsFilter(): (transition: Transition) => boolean {
  const toldAttempts = new Map<string, number | undefined>();
  return ({ id, state, cause, writes, attempts }) => {
    if (state === 'Completed') toldAttempts.delete(id);
    if (!state.startsWith('Failed')) return cause !== 'tick' || writes !== undefined;
    const told = toldAttempts.get(id) === attempts;
    toldAttempts.set(id, attempts);
    return !told;
  };
}
