/** Stands where a machine's definition needs an effect. Each machine's `start` function provides the real ones. */
export function unprovided(): never {
  throw new Error('this effect was not provided');
}

/** An action's `params` for the error of an invoked effect. */
export function errorOf({ event }: { event: { error: unknown } }): unknown {
  return event.error;
}

/** A guard's `params` for the answer of an invoked effect. */
export function outputOf<T>({ event }: { event: { output: T } }): T {
  return event.output;
}
