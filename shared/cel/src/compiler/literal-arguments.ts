import { metered } from '../cost.ts';
import { CelCompileError, CelError, isAbsorbable, type Position } from '../errors.ts';
import { COST_LIMIT } from '../limits.ts';
import type { Overload } from '../overload.ts';
import { PATTERN_TYPE, compilePattern } from '../regex/pattern.ts';
import { STRING, mayBe } from '../static-type.ts';
import { constant, folded, type Compiled, type Evaluate } from './compiled.ts';

/** Turns the strings that stand where a function takes a `regex` into patterns: once, if they are constants. */
export function preparedArguments(
  overloads: readonly Overload<never>[],
  args: readonly Compiled[],
  at: Position,
): Compiled[] {
  return args.map((arg, index) => {
    const wantsPattern = overloads.some(({ parameters }) => parameters[index]?.name === PATTERN_TYPE.name);
    return wantsPattern && mayBe(arg.type, STRING) ? asPattern(arg, at) : arg;
  });
}

/** A `duration('...')` or `timestamp('...')` that does not fold to a constant can never succeed. */
export function checkLiteralArgument(name: string, args: readonly Compiled[], call: Compiled, at: Position): void {
  if ((name !== 'duration' && name !== 'timestamp') || !args[0]?.literal) return;
  if (metered(COST_LIMIT, (inputs) => folded(call, inputs), args).constant === undefined) {
    throw new CelCompileError(`invalid ${name} argument`, at);
  }
}

function asPattern(arg: Compiled, at: Position): Compiled {
  if (typeof arg.constant === 'string') {
    try {
      return constant(compilePattern(arg.constant), PATTERN_TYPE);
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      if (arg.literal && isAbsorbable(error)) throw new CelCompileError(error.message, at);
    }
  }
  const evaluate: Evaluate = (run) => {
    const text = arg.evaluate(run);
    return typeof text === 'string' ? compilePattern(text) : text;
  };
  return { type: PATTERN_TYPE, evaluate };
}
