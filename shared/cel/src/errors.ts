/** An evaluation failed. This is the only exception that `||`, `&&`, `all` and `exists` absorb. */
export class CelError extends Error {
  override name = 'CelError';
  /** Where the failing operation stands in the innermost expression. The message leaves it out, as cel-go's does. */
  position: Position | undefined;

  constructor(message: string, options?: ErrorOptions) {
    // Policies raise and absorb these routinely, and a stack trace would cost more than the whole evaluation.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message, options);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The evaluation did too much work. Nothing absorbs it. */
export class CostLimitError extends CelError {
  override name = 'CostLimitError';

  constructor() {
    super('operation cancelled: actual cost limit exceeded');
  }
}

/** Both count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** The text is not a valid expression in its environment. */
export class CelCompileError extends Error {
  override name = 'CelCompileError';
  readonly reason: string;
  readonly line: number;
  readonly column: number;

  constructor(reason: string, { line, column }: Position) {
    super(`${line}:${column}: ${reason}`);
    this.reason = reason;
    this.line = line;
    this.column = column;
  }
}

export function isAbsorbable(error: unknown): error is CelError {
  return error instanceof CelError && !(error instanceof CostLimitError);
}

export function noSuchOverload(): CelError {
  return new CelError('no such overload');
}

/** Gives an error the position of the operation that raised it, unless it has one. */
export function located(error: unknown, position: Position): unknown {
  if (error instanceof CelError) error.position ??= position;
  return error;
}
