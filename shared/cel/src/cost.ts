import { CostLimitError } from './errors.ts';
import { TOTAL_COST_LIMIT } from './limits.ts';

const ELEMENTS_PER_UNIT = 10;
/** A search is priced at its worst case, and discounted since that case is rare. */
const SEARCH_DISCOUNT = 100;

/** Evaluation is synchronous, so one meter serves all, and any function can reach it without being handed it. */
const meter = { remaining: Infinity, remainingInTotal: Infinity };

/** Pays for work, before doing it where the amount can be large. A unit is about one step of a comprehension. */
export function charge(units: number): void {
  meter.remaining -= units;
  meter.remainingInTotal -= units;
  if (meter.remaining < 0 || meter.remainingInTotal < 0) throw new CostLimitError();
}

/** Pays for copying or scanning characters, bytes or list items. */
export function chargeLength(length: number): void {
  charge(length / ELEMENTS_PER_UNIT);
}

/** Pays for comparing `part` with each place in `text`. */
export function chargeSearch(text: string, part: string): void {
  chargeLength((Math.max(0, text.length - part.length) * part.length) / SEARCH_DISCOUNT);
}

/** Runs `work`, whose evaluations and conversions to JSON share one limit besides each having its own. */
export function withTotalCostLimit<Input, Output>(work: (input: Input) => Output, input: Input): Output {
  const outer = meter.remainingInTotal;
  meter.remainingInTotal = TOTAL_COST_LIMIT;
  try {
    return work(input);
  } finally {
    meter.remainingInTotal = outer;
  }
}

/** Runs `work` on a budget of its own. The caller's budget is left as it was, but the total is not. */
export function metered<Input, Output>(budget: number, work: (input: Input) => Output, input: Input): Output {
  const outer = meter.remaining;
  meter.remaining = budget;
  try {
    return work(input);
  } finally {
    meter.remaining = outer;
  }
}
