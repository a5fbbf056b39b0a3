import { charge, chargeLength } from '../cost.ts';
import { noSuchOverload } from '../errors.ts';
import { isAnyMap, mapGet, mapKeys, type AnyMap } from './maps.ts';
import { compareNumbers, isNumeric } from './numbers.ts';
import { Duration, Timestamp } from './time.ts';
import { Bytes, CelObject, isList, type Value } from './value.ts';

const HIGH_CODE_UNIT = /[\ud800-\uffff]/;

/** Values of different types are unequal, but for numbers. */
export function equals(left: Value, right: Value): boolean {
  if (typeof left === 'string') {
    if (typeof right === 'string' && left.length === right.length) chargeLength(left.length);
    return left === right;
  }
  if (typeof left === 'boolean' || left === null) return left === right;
  if (isNumeric(left)) return left === right || (isNumeric(right) && compareNumbers(left, right) === 0);
  if (isList(left)) return isList(right) && listsEqual(left, right);
  if (isAnyMap(left)) return isAnyMap(right) && mapsEqual(left, right);
  if (left instanceof Bytes) chargeLength(left.value.length);
  return left instanceof CelObject && left.equals(right);
}

export function includes(list: readonly Value[], wanted: Value): boolean {
  chargeLength(list.length);
  for (const item of list) if (equals(wanted, item)) return true;
  return false;
}

/** Negative, zero or positive, or `NaN` for a double that is. Throws for values that have no order. */
export function compare(left: Value, right: Value): number {
  if (isNumeric(left) && isNumeric(right)) return compareNumbers(left, right);
  if (typeof left === 'string' && typeof right === 'string') return compareStrings(left, right);
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right);
  if (left instanceof Timestamp && right instanceof Timestamp) return compareNumbers(left.nanos, right.nanos);
  if (left instanceof Duration && right instanceof Duration) return compareNumbers(left.nanos, right.nanos);
  if (!(left instanceof Bytes && right instanceof Bytes)) throw noSuchOverload();
  chargeLength(left.value.length);
  return left.value.compare(right.value);
}

function listsEqual(left: readonly Value[], right: readonly Value[]): boolean {
  if (left.length !== right.length) return false;
  charge(1);
  chargeLength(left.length);
  return left.every((item, index) => equals(item, right[index] as Value));
}

function mapsEqual(left: AnyMap, right: AnyMap): boolean {
  charge(1);
  const keys = mapKeys(left);
  return (
    keys.length === mapKeys(right).length &&
    keys.every((key) => {
      const other = mapGet(right, key);
      return other !== undefined && equals(mapGet(left, key) as Value, other);
    })
  );
}

/** By code point, from which the order of UTF-16 code units departs only at the surrogates and above. */
function compareStrings(left: string, right: string): number {
  chargeLength(left.length);
  if (HIGH_CODE_UNIT.test(left)) return Buffer.from(left).compare(Buffer.from(right));
  return left < right ? -1 : left > right ? 1 : 0;
}
