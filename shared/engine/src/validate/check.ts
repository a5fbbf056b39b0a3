import type { Frame } from '../evaluation/frame.ts';
import type { Eventually, Lookups } from '../lookups.ts';
import type { RuleInput, Verdict, Waiver } from '../rule.ts';

/**
 * The body of a classic validate rule, run once its preconditions hold. `undefined` means that it has nothing to say.
 * An `EvaluationError` that it throws becomes the verdict `error`.
 */
export type Check = (
  frame: Frame,
  input: RuleInput,
  lookups: Lookups,
  waivers: readonly Waiver[],
) => Eventually<Verdict | undefined>;
