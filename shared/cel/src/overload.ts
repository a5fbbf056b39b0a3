import { chargeLength } from './cost.ts';
import { isTypeParameter, parameterOf, parseTypes, toType, type Type } from './static-type.ts';
import { isAnyMap, mapEntries } from './values/maps.ts';
import { isDouble, isInt } from './values/numbers.ts';
import { Bytes, CelObject, isList, isMap, typeNameOf, type Value } from './values/value.ts';

/** It may declare its parameters as the signature says: they are checked before it runs. */
type Implementation = (...args: never[]) => Value;

type Guard = (value: Value) => boolean;

/** One signature of a function. The receiver of a method is its first parameter. */
export interface Overload<Host = unknown> {
  readonly name: string;
  readonly isMethod: boolean;
  readonly parameters: readonly Type[];
  readonly guards: readonly Guard[];
  readonly result: Type;
  /** A function without a host gives the same result every time, and may be called while compiling. */
  readonly implementation:
    { readonly pure: (...args: Value[]) => Value } | { readonly hosted: (host: Host, ...args: Value[]) => Value };
}

const SIGNATURE = /^([^(]+)\((.*)\): (.+)$/;

/** A global function: `fn('hash.md5(string): string', (text: string) => ...)`. */
export function fn(signature: string, pure: Implementation): Overload {
  return { ...declare(signature, false), implementation: { pure: pure as (...args: Value[]) => Value } };
}

/** A method: `method('string.trim(): string', (text: string) => ...)`. */
export function method(signature: string, pure: Implementation): Overload {
  return { ...declare(signature, true), implementation: { pure: pure as (...args: Value[]) => Value } };
}

/** A global function that gets the evaluation's host before its arguments. */
export function hostFn<Host>(signature: string, hosted: (host: Host, ...args: never[]) => Value): Overload<Host> {
  return { ...declare(signature, false), implementation: { hosted: hosted as (host: Host) => Value } };
}

export function hostMethod<Host>(signature: string, hosted: (host: Host, ...args: never[]) => Value): Overload<Host> {
  return { ...declare(signature, true), implementation: { hosted: hosted as (host: Host) => Value } };
}

function declare(signature: string, isMethod: boolean): Omit<Overload, 'implementation'> {
  const [, head, list = '', result = ''] = SIGNATURE.exec(signature) ?? [];
  if (head === undefined) throw new TypeError(`not a signature: ${signature}`);
  const dot = isMethod ? head.lastIndexOf('.') : -1;
  const parameters = parseTypes(`${head.slice(0, dot + 1).slice(0, -1)}, ${list}`);
  return { name: head.slice(dot + 1), isMethod, parameters, guards: parameters.map(guardFor), result: toType(result) };
}

const anything: Guard = () => true;

function guardFor(type: Type): Guard {
  if (isTypeParameter(type)) return anything;
  switch (type.name) {
    case 'dyn':
      return anything;
    case 'string':
      return (value) => typeof value === 'string';
    case 'int':
      return isInt;
    case 'double':
      return isDouble;
    case 'bytes':
      return (value) => value instanceof Bytes;
    case 'bool':
    case 'null_type':
      return (value) => typeNameOf(value) === type.name;
    case 'list':
      return listGuard(guardFor(parameterOf(type, 0)));
    case 'map':
      return mapGuard(parameterOf(type, 0).name === 'string' ? isMap : isAnyMap, guardFor(parameterOf(type, 1)));
    default:
      return (value) => value instanceof CelObject && value.typeName === type.name;
  }
}

function listGuard(item: Guard): Guard {
  if (item === anything) return isList;
  return (value) => {
    if (!isList(value)) return false;
    chargeLength(value.length);
    return value.every(item);
  };
}

function mapGuard(map: Guard, member: Guard): Guard {
  if (member === anything) return map;
  return (value) => isAnyMap(value) && map(value) && mapEntries(value).every(([, entry]) => member(entry));
}
