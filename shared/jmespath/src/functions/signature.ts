import type { Json } from '@reeve/json';
import { JmespathSyntaxError, functionError } from '../errors.ts';
import { checkStringLength, type Evaluation, type Evaluator } from '../evaluation.ts';
import { chargeShallowly } from '../values.ts';

export interface Argument {
  evaluate: Evaluator;
  /** What one evaluation of it costs, apart from its own loops. */
  steps: number;
  isLiteral: boolean;
  isReference: boolean;
  column: number;
}

export interface Call {
  name: string;
  column: number;
  arguments: readonly Argument[];
}

/** Compiles one argument of one call into code that yields it checked and converted. */
export interface Parameter<T> {
  (argument: Argument): (current: Json, evaluation: Evaluation) => T;
  /** The types that it takes, for people. Left out, any. */
  takes?: string | undefined;
}

/** Compiles one call. */
export interface Builtin {
  (call: Call): Evaluator;
  /** The types of its parameters, for people. */
  takes?: string;
}

export type Builtins = Record<string, Builtin>;

export function define<TValues extends unknown[]>(
  parameters: { [TIndex in keyof TValues]: Parameter<TValues[TIndex]> },
  apply: (values: TValues, evaluation: Evaluation) => Json,
): Builtin {
  const builtin: Builtin = (call) => {
    if (call.arguments.length !== parameters.length) throw arityError(call, String(parameters.length));
    const readers = call.arguments.map((argument, index) => (parameters[index] as Parameter<unknown>)(argument));
    return (current, evaluation) => {
      const result = apply(readers.map((read) => read(current, evaluation)) as TValues, evaluation);
      if (typeof result === 'string') checkStringLength(result.length);
      if (typeof result === 'number' && !Number.isFinite(result)) throw functionError(call.name, 'number out of range');
      chargeShallowly(result, evaluation);
      return result;
    };
  };
  builtin.takes = (parameters as Parameter<unknown>[]).map(({ takes = 'any' }) => takes).join(', ');
  return builtin;
}

export function defineVariadic<T>(
  parameter: Parameter<T>,
  minimum: number,
  apply: (values: T[], evaluation: Evaluation) => Json,
): Builtin {
  const builtin: Builtin = (call) => {
    if (call.arguments.length < minimum) throw arityError(call, `at least ${minimum}`);
    return define<T[]>(
      call.arguments.map(() => parameter),
      apply,
    )(call);
  };
  builtin.takes = `${parameter.takes ?? 'any'}...`;
  return builtin;
}

function arityError(call: Call, wanted: string): JmespathSyntaxError {
  const reason = `incorrect number of args: ${call.name}() takes ${wanted} but was given ${call.arguments.length}`;
  return new JmespathSyntaxError(reason, call.column);
}
