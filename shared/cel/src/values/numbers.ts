import type { Json } from '@reeve/json';
import { CelError } from '../errors.ts';
import { CelObject, type Value } from './value.ts';

export type Int = number | bigint;
export type Double = number | WholeDouble;
export type Numeric = number | bigint | Uint | WholeDouble;

/** A double such as `2.0`, which as a bare number would be an int. */
export class WholeDouble extends CelObject {
  readonly typeName = 'double';
  readonly value: number;

  constructor(value: number) {
    super();
    this.value = value;
  }

  override toJson(): Json {
    return this.value;
  }
}

export class Uint extends CelObject {
  readonly typeName = 'uint';
  readonly value: bigint;

  constructor(value: bigint) {
    super();
    if (BigInt.asUintN(64, value) !== value) throw new CelError('unsigned integer overflow');
    this.value = value;
  }

  override toJson(): Json {
    return integerToJson(this.value);
  }
}

/** The int with this value, in its one representation. Throws beyond 64 bits. */
export function int(value: bigint): Int {
  const near = Number(value);
  if (Number.isSafeInteger(near)) return near;
  if (BigInt.asIntN(64, value) !== value) throw new CelError('integer overflow');
  return value;
}

export function double(value: number): Double {
  return Number.isSafeInteger(value) ? new WholeDouble(value) : value;
}

export function isInt(value: Value): value is Int {
  return Number.isSafeInteger(value) || typeof value === 'bigint';
}

export function isDouble(value: Value): boolean {
  return typeof value === 'number' ? !Number.isSafeInteger(value) : value instanceof WholeDouble;
}

export function isNumeric(value: Value): value is Numeric {
  return (
    typeof value === 'number' || typeof value === 'bigint' || value instanceof Uint || value instanceof WholeDouble
  );
}

/** The nearest double. */
export function numberOf(value: Numeric): number {
  return Number(exactly(value));
}

export function exactly(value: Numeric): number | bigint {
  return typeof value === 'object' ? value.value : value;
}

/** Negative, zero or positive; `NaN` if either is. An integer that meets a double is rounded to one first. */
export function compareNumbers(left: Numeric, right: Numeric): number {
  const read = isDouble(left) || isDouble(right) ? numberOf : exactly;
  const a = read(left);
  const b = read(right);
  return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
}

/** An integer that a JSON number cannot hold exactly is written as a string, as CEL's JSON mapping prescribes. */
export function integerToJson(value: bigint): Json {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** Go's `%g` with the fewest digits that identify the number. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const size = Math.abs(value);
  return size >= 1e-4 && size < 1e6 ? String(value) : padExponent(value.toExponential());
}

export function padExponent(text: string): string {
  return text.replace(/(?<=e[+-])\d$/, '0$&');
}
