import { jsonLength, type Json } from '@reeve/json';
import { LimitError } from './evaluation-error.ts';

// Loops multiply, so that a list of modest length could otherwise hold a process up for hours.
const MAX_ELEMENTS = 100_000;
const MAX_STEPS = 50_000_000;

/** What one evaluation of one rule has used. Going past a limit throws a `LimitError`. */
export class Budget {
  #elements = 0;
  #steps = 0;
  #contextSize = 0;

  /** Each expression has a limit of its own, so the sum is checked only where a loop would go on. */
  countSteps(steps: number): void {
    this.#steps += steps;
  }

  countElement(): void {
    if (++this.#elements > MAX_ELEMENTS) {
      throw new LimitError(`the loops of a rule visit at most ${MAX_ELEMENTS} elements together`);
    }
    if (this.#steps > MAX_STEPS) {
      throw new LimitError(`the expressions of a rule with loops take at most ${MAX_STEPS} steps together`);
    }
  }

  /** A `limit` of zero is none. */
  countContext(value: Json, limit: number): void {
    if (limit <= 0) return;
    const size = (this.#contextSize += jsonLength(value, limit));
    if (size > limit)
      throw new LimitError(`context size limit exceeded: ${size} bytes exceeds limit of ${limit} bytes`);
  }
}
