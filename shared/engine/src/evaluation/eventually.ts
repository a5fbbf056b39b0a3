import type { Eventually } from '../lookups.ts';

/** `then` for a value that may be there already, in which case `next` runs at once. */
export function after<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Visits the items one after another, and stays synchronous for as long as the visits do. */
export function inTurn<T>(
  items: readonly T[],
  visit: (item: T, index: number) => Eventually<void>,
  from = 0,
): Eventually<void> {
  for (let index = from; index < items.length; index++) {
    const visited = visit(items[index] as T, index);
    if (visited instanceof Promise) return visited.then(() => inTurn(items, visit, index + 1));
  }
}

/** Thrown out of synchronous code by a lookup whose answer has not come. */
export class Suspension extends Error {
  readonly answered: Promise<unknown>;

  constructor(answered: Promise<unknown>) {
    super('waiting for a lookup');
    this.answered = answered;
  }
}

/** Runs `compute`, and again after each suspension. It must have no effects before its last lookup. */
export function replay<T>(compute: () => T): Eventually<T> {
  try {
    return compute();
  } catch (error) {
    if (error instanceof Suspension) return error.answered.then(() => replay(compute));
    throw error;
  }
}
