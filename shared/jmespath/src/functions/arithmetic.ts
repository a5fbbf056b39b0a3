import type { Json } from '@reeve/json';
import {
  MAX_DURATION,
  addQuantities,
  divideQuantity,
  formatDuration,
  formatQuantity,
  multiplyQuantity,
  parseExactDuration,
  parseQuantity,
  quantityToInteger,
  quantityToNumber,
  subtractQuantities,
  type Quantity,
} from '@reeve/units';
import { functionError } from '../errors.ts';
import type { Evaluation } from '../evaluation.ts';
import { ANY, ARRAY, NUMBER, oneOf } from './parameters.ts';
import { define, type Builtin, type Builtins } from './signature.ts';

/** A bigint is a duration in nanoseconds. */
type Operand = number | bigint | Quantity;

/** Gives `undefined` when the operands' types do not go together. `fail` throws. */
type Operation = (left: Operand, right: Operand, fail: (reason: string) => never) => Operand | undefined;

const NANOSECONDS_PER_SECOND = 1e9;
const STEPS_PER_TEXT_OPERAND = 20;
const ZERO_DIVISOR = 'Zero divisor passed';

const add: Operation = (left, right) => {
  if (typeof left === 'number' && typeof right === 'number') return left + right;
  if (typeof left === 'bigint' && typeof right === 'bigint') return left + right;
  return isQuantity(left) && isQuantity(right) ? addQuantities(left, right) : undefined;
};

const subtract: Operation = (left, right) => {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  if (typeof left === 'bigint' && typeof right === 'bigint') return left - right;
  return isQuantity(left) && isQuantity(right) ? subtractQuantities(left, right) : undefined;
};

const multiply: Operation = (left, right, fail) => {
  const [amount, factor] = typeof right === 'number' ? [left, right] : [right, left];
  if (typeof factor !== 'number') return undefined;
  if (typeof amount === 'number') return amount * factor;
  if (typeof amount === 'bigint') return fromSeconds(toSeconds(amount) * factor);
  return multiplyQuantity(amount, parseQuantity(String(factor)) ?? fail('invalid operand'));
};

const divide: Operation = (left, right, fail) => {
  if (typeof right !== 'number' && typeof right !== typeof left) return undefined;
  if (approximate(right) === 0) fail(ZERO_DIVISOR);
  if (typeof right !== 'number' || typeof left === 'number') return approximate(left) / approximate(right);
  if (typeof left === 'bigint') return fromSeconds(toSeconds(left) / right);
  return divideQuantity(left, parseQuantity(String(right)) ?? fail('invalid operand'));
};

const modulo: Operation = (left, right, fail) => {
  if (typeof left !== typeof right) return undefined;
  const [dividend, divisor] = [toInteger(left), toInteger(right)];
  if (dividend === undefined || divisor === undefined) return fail('Non-integer argument(s) passed for modulo');
  if (divisor === 0n) fail(ZERO_DIVISOR);
  const remainder = dividend % divisor;
  if (isQuantity(left)) return { ...left, digits: remainder, exponent: 0 };
  return typeof left === 'number' ? Number(remainder) : remainder;
};

export const ARITHMETIC_FUNCTIONS: Builtins = {
  abs: define([NUMBER], ([number]) => Math.abs(number)),
  ceil: define([NUMBER], ([number]) => Math.ceil(number)),
  floor: define([NUMBER], ([number]) => Math.floor(number)),
  avg: define([oneOf('array[number]')], ([numbers]) =>
    numbers.length === 0 ? null : numbers.reduce((total, number) => total + number) / numbers.length,
  ),
  round: define([NUMBER, NUMBER], ([number, places]) => {
    if (!Number.isInteger(places)) throw functionError('round', 'Non-integer argument(s) passed for round off');
    if (places < 0) throw functionError('round', 'the number of places is negative');
    return (Math.sign(number) * Math.round(Math.abs(number) * 10 ** places)) / 10 ** places;
  }),
  add: binary('add', add),
  subtract: binary('subtract', subtract),
  multiply: binary('multiply', multiply),
  divide: binary('divide', divide),
  modulo: binary('modulo', modulo),
  sum: define([ARRAY], ([items], evaluation) => {
    if (items.length === 0) throw functionError('sum', 'at least one element in the array is required');
    return items.reduce((total, item) => calculate('sum', add, [total, item], evaluation));
  }),
};

function binary(name: string, operation: Operation): Builtin {
  return define([ANY, ANY], (values, evaluation) => calculate(name, operation, values, evaluation));
}

function calculate(name: string, operation: Operation, [left, right]: [Json, Json], evaluation: Evaluation): Json {
  const fail = (reason: string): never => {
    throw functionError(name, reason);
  };
  const read = (value: Json): Operand => toOperand(value, evaluation) ?? fail('invalid operand');
  const result = operation(read(left), read(right), fail) ?? fail('Types mismatch');
  if (typeof result === 'number') return result;
  if (isQuantity(result)) return formatQuantity(result);
  return result > MAX_DURATION || result < -MAX_DURATION ? fail('duration out of range') : formatDuration(result);
}

/** Text is tried as a quantity first, so `5m` is five thousandths and not five minutes. */
function toOperand(value: Json, evaluation: Evaluation): Operand | undefined {
  if (typeof value !== 'string') return typeof value === 'number' ? value : undefined;
  evaluation.charge(STEPS_PER_TEXT_OPERAND + value.length);
  return parseQuantity(value) ?? parseExactDuration(value);
}

function isQuantity(operand: Operand): operand is Quantity {
  return typeof operand === 'object';
}

function approximate(operand: Operand): number {
  if (isQuantity(operand)) return quantityToNumber(operand);
  return typeof operand === 'bigint' ? toSeconds(operand) : operand;
}

function toInteger(operand: Operand): bigint | undefined {
  if (isQuantity(operand)) return quantityToInteger(operand);
  return typeof operand === 'bigint' || Number.isInteger(operand) ? BigInt(operand) : undefined;
}

function toSeconds(duration: bigint): number {
  return Number(duration) / NANOSECONDS_PER_SECOND;
}

function fromSeconds(seconds: number): bigint {
  const nanoseconds = Math.trunc(seconds * NANOSECONDS_PER_SECOND);
  return Number.isFinite(nanoseconds) ? BigInt(nanoseconds) : MAX_DURATION + 1n;
}
