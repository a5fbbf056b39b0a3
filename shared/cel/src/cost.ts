import { CostLimitError } from './errors.ts';

const ELEMENTS_PER_UNIT = 10;

/** Evaluation is synchronous, so one meter serves all, and any function can reach it without being handed it. */
const meter = { remaining: Infinity };

/** Pays for work, before doing it where the amount can be large. A unit is about one step of a comprehension. */
export function charge(units: number): void {
  if ((meter.remaining -= units) < 0) throw new CostLimitError();
}

/** Pays for copying or scanning characters, bytes or list items. */
export function chargeLength(length: number): void {
  charge(length / ELEMENTS_PER_UNIT);
}

/** Runs `work` on a budget of its own. The caller's budget is left as it was. */
export function metered<Input, Output>(budget: number, work: (input: Input) => Output, input: Input): Output {
  const outer = meter.remaining;
  meter.remaining = budget;
  try {
    return work(input);
  } finally {
    meter.remaining = outer;
  }
}
