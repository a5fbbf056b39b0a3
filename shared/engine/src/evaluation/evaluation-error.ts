import type { Eventually } from '../lookups.ts';

/** The rule cannot be evaluated on this input. Unlike a failed lookup, that is a verdict. */
export class EvaluationError extends Error {
  override name = 'EvaluationError';
}

/** Turns an `EvaluationError` into a value. Every other error passes. */
export function recover<T>(run: () => Eventually<T>, fallback: (message: string) => T): Eventually<T> {
  const handle = (error: unknown): T => {
    if (error instanceof EvaluationError) return fallback(error.message);
    throw error;
  };
  try {
    const result = run();
    return result instanceof Promise ? result.catch(handle) : result;
  } catch (error) {
    return handle(error);
  }
}
