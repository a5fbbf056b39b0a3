import type { Condition } from '@reeve/api';
import type { Json } from '@reeve/json';
import { compareDurations, compareValues, equals } from './comparison.ts';
import { allIn, allNotIn, anyIn, anyNotIn, isIn, isNotIn } from './membership.ts';

/** Takes a condition's `value`, and returns the test for its `key`. A constant value is thus prepared only once. */
type Operator = (value: Json) => (key: Json) => boolean;

/** NaN, for values that cannot be compared, fails every test. */
function ordering(compare: (value: Json) => (key: Json) => number, accepts: (order: number) => boolean): Operator {
  return (value) => {
    const orderOf = compare(value);
    return (key) => accepts(orderOf(key));
  };
}

/** A null key is neither equal nor unequal to anything. */
const notEquals: Operator = (value) => {
  const isEqual = equals(value);
  return (key) => key !== null && !isEqual(key);
};

export const OPERATORS: Record<Condition['operator'], Operator> = {
  Equal: equals,
  Equals: equals,
  NotEqual: notEquals,
  NotEquals: notEquals,
  In: isIn,
  NotIn: isNotIn,
  AnyIn: anyIn,
  AllIn: allIn,
  AnyNotIn: anyNotIn,
  AllNotIn: allNotIn,
  GreaterThan: ordering(compareValues, (order) => order > 0),
  GreaterThanOrEquals: ordering(compareValues, (order) => order >= 0),
  LessThan: ordering(compareValues, (order) => order < 0),
  LessThanOrEquals: ordering(compareValues, (order) => order <= 0),
  DurationGreaterThan: ordering(compareDurations, (order) => order > 0),
  DurationGreaterThanOrEquals: ordering(compareDurations, (order) => order >= 0),
  DurationLessThan: ordering(compareDurations, (order) => order < 0),
  DurationLessThanOrEquals: ordering(compareDurations, (order) => order <= 0),
};
