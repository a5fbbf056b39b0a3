import { jsonEquals, type Json } from '@reeve/json';
import { compareQuantities, compareSemver, parseDuration, parseQuantity, parseSemver } from '@reeve/units';
import { compileWildcard } from '@reeve/wildcard';

const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** NaN for anything but a number or its text. */
export function numberOf(value: Json): number {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && DECIMAL.test(value) ? Number(value) : NaN;
}

/** A number counts whole seconds. NaN for anything else that is not a duration. */
function nanosecondsOf(value: Json): number {
  if (typeof value === 'number') return Math.trunc(value) * 1e9;
  return (typeof value === 'string' ? parseDuration(value) : undefined) ?? NaN;
}

/** Negative when the key is the shorter, and NaN when either is no duration. */
export function compareDurations(value: Json): (key: Json) => number {
  const right = nanosecondsOf(value);
  return (key) => (Number.isNaN(right) ? NaN : nanosecondsOf(key) - right);
}

/** For operators that take any type: durations are meant only when a side has a unit, which `"0"` has not. */
function compareEvidentDurations(value: Json): (key: Json) => number {
  const compare = compareDurations(value);
  return (key) => {
    const evident = key !== '0' && value !== '0' && (typeof key === 'string' || typeof value === 'string');
    return evident ? compare(key) : NaN;
  };
}

/** Orders as durations, quantities, numbers or versions: the first that fits both sides. NaN when none does. */
export function compareValues(value: Json): (key: Json) => number {
  const asDurations = compareEvidentDurations(value);
  const number = numberOf(value);
  const quantity = typeof value === 'string' ? parseQuantity(value) : undefined;
  const version = typeof value === 'string' ? parseSemver(value) : undefined;
  return (key) => {
    const order = asDurations(key);
    if (!Number.isNaN(order)) return order;
    if (typeof key !== 'string') return numberOf(key) - number;
    const keyQuantity = quantity && parseQuantity(key);
    if (keyQuantity) return compareQuantities(keyQuantity, quantity);
    const keyVersion = version && parseSemver(key);
    return keyVersion ? compareSemver(keyVersion, version) : numberOf(key) - number;
  };
}

/** The key's type decides. Text is compared as a duration, else as a quantity, else against wildcards. */
export function equals(value: Json): (key: Json) => boolean {
  const asDurations = compareEvidentDurations(value);
  const quantity = typeof value === 'string' ? parseQuantity(value) : undefined;
  const matches = typeof value === 'string' ? compileWildcard(value) : undefined;
  const number = numberOf(value);
  return (key) => {
    if (typeof key === 'number') return key === number;
    if (typeof key !== 'string') return key !== null && jsonEquals(key, value);
    const order = asDurations(key);
    if (!Number.isNaN(order)) return order === 0;
    if (!matches) return false;
    if (quantity) {
      const keyQuantity = parseQuantity(key);
      return keyQuantity !== undefined && compareQuantities(keyQuantity, quantity) === 0;
    }
    // As in Kyverno, a key that reads as a quantity equals nothing but a quantity, whatever the wildcards.
    return matches(key) && parseQuantity(key) === undefined;
  };
}
