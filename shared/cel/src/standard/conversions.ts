import { isUtf8 } from 'node:buffer';
import { parseExactDuration } from '@reeve/units';
import { CelError } from '../errors.ts';
import { fn, type Overload } from '../overload.ts';
import { Uint, double, formatDouble, int, numberOf, type Double, type Int } from '../values/numbers.ts';
import { Duration, SECOND, Timestamp } from '../values/time.ts';
import { Bytes, TypeValue, typeNameOf, type Value } from '../values/value.ts';

const SIGNED = /^([+-]?)0*(\d{1,19})$/;
const UNSIGNED = /^0*(\d{1,20})$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INFINITY = /^[+-]?inf(?:inity)?$/i;
const TRUE = /^(?:1|t|T|true|TRUE|True)$/;
const FALSE = /^(?:0|f|F|false|FALSE|False)$/;

export const CONVERSIONS: readonly Overload[] = [
  ...['string', 'int', 'uint', 'double', 'bool', 'bytes', 'timestamp', 'duration'].map((type) =>
    fn(`${type}(${type}): ${type}`, (value: Value) => value),
  ),
  fn('dyn(dyn): dyn', (value: Value) => value),
  fn('type(dyn): type', (value: Value) => new TypeValue(typeNameOf(value))),

  fn('string(int): string', String),
  fn('string(bool): string', String),
  fn('string(uint): string', ({ value }: Uint) => String(value)),
  fn('string(double): string', (value: Double) => formatDouble(numberOf(value))),
  fn('string(bytes): string', decodeUtf8),
  fn('string(timestamp): string', (time: Timestamp) => time.toJson()),
  fn('string(duration): string', (span: Duration) => span.toJson()),

  fn('int(string): int', parseSigned),
  fn('int(uint): int', ({ value }: Uint) => int(value)),
  fn('int(double): int', (value: Double) => int(truncate(numberOf(value), -(2 ** 63), 2 ** 63))),
  fn('int(timestamp): int', (time: Timestamp) => Math.floor(time.millis / 1000)),
  fn('int(duration): int', (span: Duration) => int(span.nanos)),

  fn('uint(string): uint', parseUnsigned),
  fn('uint(int): uint', (value: Int) => new Uint(BigInt(value))),
  fn('uint(double): uint', (value: Double) => new Uint(truncate(numberOf(value), -Number.MIN_VALUE, 2 ** 64))),

  fn('double(string): double', (text: string) => double(parseDouble(text))),
  fn('double(int): double', (value: Int) => double(numberOf(value))),
  fn('double(uint): double', (value: Uint) => double(numberOf(value))),

  fn('bool(string): bool', (text: string) => TRUE.test(text) || (FALSE.test(text) ? false : refuse('bool'))),
  fn('bytes(string): bytes', (text: string) => new Bytes(Buffer.from(text))),
  fn('timestamp(string): timestamp', (text: string) => Timestamp.parse(text) ?? refuse('google.protobuf.Timestamp')),
  fn('timestamp(int): timestamp', (seconds: Int) => new Timestamp(BigInt(seconds) * SECOND)),
  fn(
    'duration(string): duration',
    (text: string) => new Duration(parseExactDuration(text) ?? refuse('google.protobuf.Duration')),
  ),
];

export function decodeUtf8({ value }: Bytes): string {
  if (!isUtf8(value)) throw new CelError('invalid UTF-8 in bytes, cannot convert to string');
  return value.toString();
}

function refuse(type: string): never {
  throw new CelError(`type conversion error from 'string' to '${type}'`);
}

function parseSigned(text: string): Int {
  const [, sign = '', digits = refuse('int')] = SIGNED.exec(text) ?? [];
  const value = BigInt(sign + digits);
  return BigInt.asIntN(64, value) === value ? int(value) : refuse('int');
}

function parseUnsigned(text: string): Uint {
  const value = BigInt(UNSIGNED.exec(text)?.[1] ?? refuse('uint'));
  return value < 2n ** 64n ? new Uint(value) : refuse('uint');
}

function parseDouble(text: string): number {
  if (INFINITY.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (text.toLowerCase() === 'nan') return NaN;
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : refuse('double');
}

function truncate(value: number, above: number, below: number): bigint {
  if (!(value > above && value < below)) throw new CelError('integer overflow');
  return BigInt(Math.trunc(value));
}
