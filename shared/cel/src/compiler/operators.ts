import { located, noSuchOverload } from '../errors.ts';
import { BOOL, isPrimitive, mayBe, type Type } from '../static-type.ts';
import type { Node } from '../syntax/tree.ts';
import { compare, equals, includes } from '../values/equality.ts';
import { isAnyMap, mapGet } from '../values/maps.ts';
import { LazyFields } from '../values/host-values.ts';
import { isList, type Value } from '../values/value.ts';
import { folded, noMatchingOverload, type Compiled, type Evaluate } from './compiled.ts';
import type { Macro } from './scope.ts';

/** Gives `undefined` if the static types of the operands rule the operation out. */
type Operator = (left: Compiled, right: Compiled) => Evaluate | undefined;

const MAX_UNPRICED_TEXT = 256;
const NUMERIC = new Set(['int', 'uint', 'double']);
const UNORDERED = new Set(['list', 'map', 'null_type', 'type', 'optional_type']);

/** The operators that take values of any type, and that policies spend their time in. */
export const OPERATORS: Readonly<Record<string, Macro>> = {
  '_==_': binary(equality(true)),
  '_!=_': binary(equality(false)),
  '_<_': binary(ordering((order) => order < 0)),
  '_<=_': binary(ordering((order) => order <= 0)),
  '_>_': binary(ordering((order) => order > 0)),
  '_>=_': binary(ordering((order) => order >= 0)),
  '@in': binary(membership),
  '!_': ({ name, args, at }, scope) => {
    const operand = scope.compile(args[0] as Node);
    if (!mayBe(operand.type, BOOL)) throw noMatchingOverload(name, [operand], at);
    const { evaluate } = operand;
    const negate: Evaluate = (run) => {
      const value = evaluate(run);
      if (typeof value !== 'boolean') throw located(noSuchOverload(), at);
      return !value;
    };
    return folded({ type: BOOL, evaluate: negate }, [operand]);
  },
};

function binary(operator: Operator): Macro {
  return ({ name, args, at }, scope) => {
    const operands = [scope.compile(args[0] as Node), scope.compile(args[1] as Node)] as const;
    const operate = operator(...operands);
    if (operate === undefined) throw noMatchingOverload(name, operands, at);
    const evaluate: Evaluate = (run) => {
      try {
        return operate(run);
      } catch (error) {
        throw located(error, at);
      }
    };
    return folded({ type: BOOL, evaluate }, operands);
  };
}

function equality(wanted: boolean): Operator {
  return ({ type, evaluate: left }, { type: rightType, evaluate: right, constant }) => {
    if (isPrimitive(type) && isPrimitive(rightType) && !areComparable(type, rightType)) return undefined;
    const isShortText = typeof constant === 'string' && constant.length <= MAX_UNPRICED_TEXT;
    if (isShortText || typeof constant === 'boolean' || constant === null) {
      return (run) => (left(run) === constant) === wanted;
    }
    return (run) => equals(left(run), right(run)) === wanted;
  };
}

function ordering(holds: (order: number) => boolean): Operator {
  return ({ type, evaluate: left }, { type: rightType, evaluate: right }) => {
    if (!areComparable(type, rightType) || UNORDERED.has(type.name) || UNORDERED.has(rightType.name)) return undefined;
    return (run) => holds(compare(left(run), right(run)));
  };
}

function membership({ evaluate: item }: Compiled, { type, constant, evaluate }: Compiled): Evaluate | undefined {
  if (isPrimitive(type)) return undefined;
  if (isList(constant) && constant.every((member) => typeof member === 'string')) {
    const members = new Set<Value>(constant);
    return (run) => members.has(item(run));
  }
  return (run) => {
    const wanted = item(run);
    const container = evaluate(run);
    if (isList(container)) return includes(container, wanted);
    if (isAnyMap(container)) return mapGet(container, wanted) !== undefined;
    if (container instanceof LazyFields) return typeof wanted === 'string' && container.field(wanted) !== undefined;
    throw noSuchOverload();
  };
}

function areComparable({ name: left }: Type, { name: right }: Type): boolean {
  return left === right || left === 'dyn' || right === 'dyn' || (NUMERIC.has(left) && NUMERIC.has(right));
}
