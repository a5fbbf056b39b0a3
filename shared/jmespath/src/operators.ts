import { setOwn, type Json, type JsonObject } from '@reeve/json';
import type { Evaluator } from './evaluation.ts';
import type { Comparator } from './syntax-tree.ts';
import { areEqual, isTruthy } from './values.ts';

/** A missing key passes through `.`, an index and the right side of `&&`. Everywhere else it becomes null. */
export const BINARY_OPERATORS = {
  chain: (left, right) => (current, evaluation) => {
    const value = left(current, evaluation);
    return value === undefined ? undefined : right(value, evaluation);
  },
  pipe: (left, right) => (current, evaluation) => right(left(current, evaluation) ?? null, evaluation) ?? null,
  or: (left, right) => (current, evaluation) => {
    const value = left(current, evaluation);
    return isTruthy(value) ? value : (right(current, evaluation) ?? null);
  },
  and: (left, right) => (current, evaluation) => {
    const value = left(current, evaluation) ?? null;
    return isTruthy(value) ? right(current, evaluation) : value;
  },
} satisfies Record<string, (left: Evaluator, right: Evaluator) => Evaluator>;

const ORDERINGS = {
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '>': (left, right) => left > right,
  '>=': (left, right) => left >= right,
} satisfies Record<string, (left: number, right: number) => boolean>;

/** Only numbers have an order: `<` on anything else gives null. */
export function compare(comparator: Comparator, left: Evaluator, right: Evaluator): Evaluator {
  if (comparator === '==' || comparator === '!=') {
    const whenEqual = comparator === '==';
    return (current, evaluation) =>
      areEqual(left(current, evaluation) ?? null, right(current, evaluation) ?? null, evaluation) === whenEqual;
  }
  const holds = ORDERINGS[comparator];
  return (current, evaluation) => {
    const first = left(current, evaluation);
    const second = right(current, evaluation);
    return typeof first === 'number' && typeof second === 'number' ? holds(first, second) : null;
  };
}

export function negate(subject: Evaluator): Evaluator {
  return (current, evaluation) => !isTruthy(subject(current, evaluation));
}

export function elementAt(subject: Evaluator, index: number): Evaluator {
  return (current, evaluation) => {
    const elements = subject(current, evaluation);
    if (elements === undefined) return undefined;
    return Array.isArray(elements) ? (elements.at(index) ?? null) : null;
  };
}

export function selectList(items: readonly Evaluator[]): Evaluator {
  return (current, evaluation) =>
    current === null ? null : items.map((item): Json => item(current, evaluation) ?? null);
}

export function selectObject(members: readonly (readonly [string, Evaluator])[]): Evaluator {
  return (current, evaluation) => {
    if (current === null) return null;
    const object: JsonObject = {};
    for (const [key, member] of members) setOwn(object, key, member(current, evaluation) ?? null);
    return object;
  };
}
