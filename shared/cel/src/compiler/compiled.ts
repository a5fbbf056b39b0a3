import { CelCompileError, CelError, type Position } from '../errors.ts';
import { formatType, mayBe, type Type } from '../static-type.ts';
import { Optional } from '../values/optional.ts';
import type { Value } from '../values/value.ts';

export type Variables = Readonly<Record<string, Value | undefined>>;

/** The state of one evaluation. Each variable that a macro binds has a slot of its own. */
export interface Run {
  readonly variables: Variables;
  readonly host: unknown;
  readonly slots: (Value | undefined)[];
}

export type Evaluate = (run: Run) => Value;

/** `undefined` stands for an empty optional. */
export type EvaluateUnwrapped = (run: Run) => Value | undefined;

/** A node of the tree, compiled. */
export interface Compiled {
  readonly type: Type;
  readonly evaluate: Evaluate;
  /** The value, if it is the same in every evaluation. */
  readonly constant?: Value;
  /** Whether the constant is written as it is, and not computed. */
  readonly literal?: boolean;
  /** For a node that always gives an optional: its content, without building the optional. */
  readonly unwrapped?: EvaluateUnwrapped;
  /** The variable and fields that the node reads. A selection from the node lengthens it in place. */
  readonly path?: string[];
}

const NO_RUN: Run = { variables: {}, host: undefined, slots: [] };

export function constant(value: Value, type: Type): Compiled {
  return { type, constant: value, evaluate: () => value };
}

export function optionalResult(type: Type, unwrapped: EvaluateUnwrapped): Compiled {
  return { type, unwrapped, evaluate: (run) => Optional.of(unwrapped(run)) };
}

/** The content of an optional. Any other value counts as an optional that holds it. */
export function unwrapping({ evaluate, unwrapped }: Compiled): EvaluateUnwrapped {
  return (
    unwrapped ??
    ((run) => {
      const value = evaluate(run);
      return value instanceof Optional ? value.value : value;
    })
  );
}

/** Evaluates a pure operation now, if its inputs are constants. One that fails or costs much is left for later. */
export function folded(compiled: Compiled, inputs: readonly Compiled[]): Compiled {
  if (inputs.some((input) => input.constant === undefined)) return compiled;
  try {
    return constant(compiled.evaluate(NO_RUN), compiled.type);
  } catch (error) {
    if (error instanceof CelError) return compiled;
    throw error;
  }
}

export function checkType({ type }: Compiled, wanted: Type, at: Position): void {
  if (mayBe(type, wanted)) return;
  throw new CelCompileError(`expected type '${formatType(wanted)}' but found '${formatType(type)}'`, at);
}

export function noMatchingOverload(name: string, args: readonly Compiled[], at: Position, isMethod = false): Error {
  const types = args.map(({ type }) => formatType(type));
  const receiver = isMethod ? `${types.shift()}.` : '';
  return new CelCompileError(
    `found no matching overload for '${name}' applied to '${receiver}(${types.join(', ')})'`,
    at,
  );
}
