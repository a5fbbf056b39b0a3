import type { Eventually } from '../lookups.ts';

/** The rule cannot be evaluated on this input. Unlike a failed lookup, that is a verdict. */
export class EvaluationError extends Error {
  override name = 'EvaluationError';
}

/** The evaluation passed a stated limit. Nothing stands in for it, or a large object could slip past a rule. */
export class LimitError extends EvaluationError {
  override name = 'LimitError';
}

/** Whether a `default` may stand in for the error, or a loop pass over it. */
export function isForgivable(error: unknown): error is EvaluationError {
  return error instanceof EvaluationError && !(error instanceof LimitError);
}

/** Turns an `EvaluationError` into a value. Every other error passes. */
export function recover<T>(
  run: () => Eventually<T>,
  fallback: (message: string, error: EvaluationError) => T,
): Eventually<T> {
  const handle = (error: unknown): T => {
    if (error instanceof EvaluationError) return fallback(error.message, error);
    throw error;
  };
  try {
    const result = run();
    return result instanceof Promise ? result.catch(handle) : result;
  } catch (error) {
    return handle(error);
  }
}

/** Like `recover`, but a `LimitError` passes too. */
export function forgive<T>(run: () => Eventually<T>, fallback: (error: EvaluationError) => T): Eventually<T> {
  return recover(run, (_, error) => {
    if (error instanceof LimitError) throw error;
    return fallback(error);
  });
}
