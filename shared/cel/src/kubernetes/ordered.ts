import { method, type Overload } from '../overload.ts';
import { Opaque } from '../values/host-values.ts';
import type { Value } from '../values/value.ts';

/** An opaque type whose values have an order, and are equal when neither comes first. */
export function orderedType<T>(
  name: string,
  compare: (left: T, right: T) => number,
): { wrap: (value: T) => Opaque<T>; comparisons: Overload[] } {
  class Ordered extends Opaque<T> {
    override equals(other: Value): boolean {
      return other instanceof Ordered && compare(this.value, other.value as T) === 0;
    }
  }
  const order = (left: Ordered, right: Ordered): number => compare(left.value, right.value);
  return {
    wrap: (value) => new Ordered(name, value),
    comparisons: [
      method(`${name}.compareTo(${name}): int`, order),
      method(`${name}.isLessThan(${name}): bool`, (left: Ordered, right: Ordered) => order(left, right) < 0),
      method(`${name}.isGreaterThan(${name}): bool`, (left: Ordered, right: Ordered) => order(left, right) > 0),
    ],
  };
}
