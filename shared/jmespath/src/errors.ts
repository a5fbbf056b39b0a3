/** An evaluation's messages name types and positions but never values, which may come from a Secret. */
export class JmespathError extends Error {
  override name = 'JmespathError';
}

export class JmespathSyntaxError extends JmespathError {
  override name = 'JmespathSyntaxError';
  /** Counts from 1, in UTF-16 units from the start of the expression. */
  readonly column: number;

  constructor(reason: string, column: number) {
    super(`SyntaxError: ${reason} at column ${column}`);
    this.column = column;
  }
}

export class MissingKeyError extends JmespathError {
  override name = 'MissingKeyError';
  readonly key: string;

  constructor(key: string) {
    super(`Unknown key "${key}" in path`);
    this.key = key;
  }
}

/** An evaluation passed a limit. No operator hides this. */
export class JmespathLimitError extends JmespathError {
  override name = 'JmespathLimitError';
}

/** A value was unfit for its use. Filters, `[]` and `*` turn this into null when it comes from their left side. */
export class ValueError extends JmespathError {}

export function functionError(name: string, reason: string): ValueError {
  return new ValueError(`JMESPath function '${name}': ${reason}`);
}
