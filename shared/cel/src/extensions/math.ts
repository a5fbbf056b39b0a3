import { chargeLength } from '../cost.ts';
import { CelError, noSuchOverload } from '../errors.ts';
import { applyOverloads } from '../compiler/calls.ts';
import { noMatchingOverload } from '../compiler/compiled.ts';
import type { Macro } from '../compiler/scope.ts';
import type { Library } from '../environment.ts';
import { fn, type Overload } from '../overload.ts';
import { Uint, compareNumbers, double, int, isNumeric, numberOf } from '../values/numbers.ts';
import type { Double, Int, Numeric } from '../values/numbers.ts';
import { isList, type Value } from '../values/value.ts';

const ROUNDINGS: Readonly<Record<string, (value: number) => number>> = {
  ceil: Math.ceil,
  floor: Math.floor,
  trunc: Math.trunc,
  round: (value) => Math.sign(value) * Math.round(Math.abs(value)),
  abs: Math.abs,
  sign: Math.sign,
};
const BITWISE: Readonly<Record<string, (left: bigint, right: bigint) => bigint>> = {
  bitAnd: (left, right) => left & right,
  bitOr: (left, right) => left | right,
  bitXor: (left, right) => left ^ right,
};
const MAY_HOLD_NUMBERS = new Set(['int', 'uint', 'double', 'dyn', 'list']);

export const MATH: Library = {
  macros: { 'math.least': extreme('min', -1), 'math.greatest': extreme('max', 1) },
  functions: [
    ...Object.entries(ROUNDINGS).map(([name, apply]) =>
      fn(`math.${name}(double): double`, (value: Double) => double(apply(numberOf(value)))),
    ),
    fn('math.abs(int): int', (value: Int) => (value < 0 ? int(-BigInt(value)) : value)),
    fn('math.abs(uint): uint', (value: Uint) => value),
    fn('math.sign(int): int', (value: Int) => Math.sign(Number(value))),
    fn('math.sign(uint): uint', ({ value }: Uint) => new Uint(value === 0n ? 0n : 1n)),
    fn('math.isNaN(double): bool', (value: Double) => Number.isNaN(numberOf(value))),
    fn('math.isInf(double): bool', (value: Double) => Math.abs(numberOf(value)) === Infinity),
    fn('math.isFinite(double): bool', (value: Double) => Number.isFinite(numberOf(value))),
    ...['double', 'int', 'uint'].map((type) =>
      fn(`math.sqrt(${type}): double`, (value: Numeric) => double(Math.sqrt(numberOf(value)))),
    ),
    ...Object.entries(BITWISE).flatMap(([name, apply]) => [
      fn(`math.${name}(int, int): int`, (left: Int, right: Int) => int(apply(BigInt(left), BigInt(right)))),
      fn(`math.${name}(uint, uint): uint`, (left: Uint, right: Uint) => new Uint(apply(left.value, right.value))),
    ]),
    fn('math.bitNot(int): int', (value: Int) => int(~BigInt(value))),
    fn('math.bitNot(uint): uint', ({ value }: Uint) => new Uint(BigInt.asUintN(64, ~value))),
    ...shift('bitShiftLeft', (bits, places) => bits << places),
    ...shift('bitShiftRight', (bits, places) => bits >> places),
  ],
};

/** An int is shifted as its 64 bits, so its sign does not spread. */
function shift(name: string, apply: (bits: bigint, places: bigint) => bigint): Overload[] {
  const shifted = (value: bigint, places: Int): bigint => {
    if (places < 0) throw new CelError(`math.${name}() negative offset: ${places}`);
    return places >= 64 ? 0n : BigInt.asUintN(64, apply(BigInt.asUintN(64, value), BigInt(places)));
  };
  return [
    fn(`math.${name}(int, int): int`, (value: Int, places: Int) =>
      int(BigInt.asIntN(64, shifted(BigInt(value), places))),
    ),
    fn(`math.${name}(uint, int): uint`, ({ value }: Uint, places: Int) => new Uint(shifted(value, places))),
  ];
}

/** Takes any number of numbers, or one list of them. */
function extreme(label: string, direction: 1 | -1): Macro {
  const choose = (...args: Value[]): Value => {
    const numbers = args.length === 1 && isList(args[0]) ? args[0] : args;
    chargeLength(numbers.length);
    if (numbers.length === 0) throw new CelError(`math.@${label}(list) argument must not be empty`);
    if (!numbers.every(isNumeric)) throw noSuchOverload();
    return numbers.reduce((best, next) => (compareNumbers(next, best) * direction > 0 ? next : best));
  };
  return ({ name, args: nodes, at }, scope) => {
    const args = nodes.map((node) => scope.compile(node));
    if (args.length === 0 || args.some(({ type }) => !MAY_HOLD_NUMBERS.has(type.name))) {
      throw noMatchingOverload(name, args, at);
    }
    return applyOverloads([fn(`${name}(${args.map(() => 'dyn').join()}): dyn`, choose)], args, at);
  };
}
