import { CelError } from '../errors.ts';
import { fn, type Overload } from '../overload.ts';
import { Uint, double, int, numberOf, type Double, type Int } from '../values/numbers.ts';
import { Duration, Timestamp } from '../values/time.ts';
import { Bytes, type Value } from '../values/value.ts';

interface Operation {
  readonly exact: (left: bigint, right: bigint) => bigint;
  readonly floating: (left: number, right: number) => number;
}

const MIN_INT = -(2n ** 63n);

export const ARITHMETIC: readonly Overload[] = [
  fn('_+_(string, string): string', (left: string, right: string) => left + right),
  fn('_+_(list<T>, list<T>): list<T>', (left: Value[], right: Value[]) => left.concat(right)),
  ...numeric('+', { exact: (a, b) => a + b, floating: (a, b) => a + b }),
  ...numeric('-', { exact: (a, b) => a - b, floating: (a, b) => a - b }),
  ...numeric('*', { exact: (a, b) => a * b, floating: (a, b) => a * b }),
  ...numeric('/', { exact: divide, floating: (a, b) => a / b }),
  fn('_%_(int, int): int', (left: Int, right: Int) => int(remainder(BigInt(left), BigInt(right)))),
  fn('_%_(uint, uint): uint', (left: Uint, right: Uint) => new Uint(remainder(left.value, right.value))),
  fn('-_(int): int', (value: Int) => int(-BigInt(value))),
  fn('-_(double): double', (value: Double) => double(-numberOf(value))),
  fn('_+_(bytes, bytes): bytes', (left: Bytes, right: Bytes) => new Bytes(Buffer.concat([left.value, right.value]))),
  fn('_+_(timestamp, duration): timestamp', (time: Timestamp, span: Duration) => shift(time, span.nanos)),
  fn('_+_(duration, timestamp): timestamp', (span: Duration, time: Timestamp) => shift(time, span.nanos)),
  fn('_-_(timestamp, duration): timestamp', (time: Timestamp, span: Duration) => shift(time, -span.nanos)),
  fn('_+_(duration, duration): duration', (left: Duration, right: Duration) => new Duration(left.nanos + right.nanos)),
  fn('_-_(duration, duration): duration', (left: Duration, right: Duration) => new Duration(left.nanos - right.nanos)),
  fn(
    '_-_(timestamp, timestamp): duration',
    (end: Timestamp, start: Timestamp) => new Duration(end.nanos - start.nanos),
  ),
];

function numeric(symbol: string, { exact, floating }: Operation): Overload[] {
  const onInts = (left: Int, right: Int): Int => {
    // A quotient can be rounded up to a whole number; a safe sum, difference or product is exact.
    if (symbol !== '/' && typeof left === 'number' && typeof right === 'number') {
      const result = floating(left, right);
      if (Number.isSafeInteger(result)) return result === 0 ? 0 : result;
    }
    return int(exact(BigInt(left), BigInt(right)));
  };
  return [
    fn(`_${symbol}_(int, int): int`, onInts),
    fn(`_${symbol}_(double, double): double`, (a: Double, b: Double) => double(floating(numberOf(a), numberOf(b)))),
    fn(`_${symbol}_(uint, uint): uint`, (left: Uint, right: Uint) => new Uint(exact(left.value, right.value))),
  ];
}

function divide(dividend: bigint, divisor: bigint): bigint {
  if (divisor === 0n) throw new CelError('division by zero');
  return dividend / divisor;
}

function remainder(dividend: bigint, divisor: bigint): bigint {
  if (divisor === 0n) throw new CelError('modulus by zero');
  if (dividend === MIN_INT && divisor === -1n) throw new CelError('integer overflow');
  return dividend % divisor;
}

function shift(time: Timestamp, nanos: bigint): Timestamp {
  return new Timestamp(time.nanos + nanos, time.offset);
}
