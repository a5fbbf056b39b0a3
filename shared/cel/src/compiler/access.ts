import { ownValue } from '@reeve/json';
import { CelCompileError, CelError, located, type Position } from '../errors.ts';
import { BOOL, DYN, formatType, isPrimitive, namedType, parameterOf, type Type } from '../static-type.ts';
import type { NodeOf } from '../syntax/tree.ts';
import { MixedMap, mapGet } from '../values/maps.ts';
import { exactly, isNumeric, numberOf } from '../values/numbers.ts';
import { Optional } from '../values/optional.ts';
import { CelObject, isList, typeNameOf, type StringMap, type Value } from '../values/value.ts';
import { noMatchingOverload, optionalResult, unwrapping, type Compiled, type Run } from './compiled.ts';
import type { Macro, Scope } from './scope.ts';

/** One step into a container. `read` gives `undefined` if there is nothing at the key. */
interface Step {
  readonly read: (container: Value, run: Run) => Value | undefined;
  readonly key: Compiled['evaluate'];
  readonly type: Type;
}

type Access = NodeOf<'select' | 'index'>;

export function compileSelect(node: NodeOf<'select'>, scope: Scope): Compiled {
  const target = scope.compile(node.target);
  return selectField(node, target, node.field, fieldType(contentType(target.type), node.field, node.at));
}

export function compileIndex(node: NodeOf<'index'>, scope: Scope): Compiled {
  const target = scope.compile(node.target);
  const key = scope.compile(node.key);
  const container = contentType(target.type);
  const listedByText = container.name === 'list' && key.type.name === 'string';
  if (isPrimitive(container) || listedByText) throw noMatchingOverload('_[_]', [target, key], node.at);
  const isCollection = container.name === 'list' || container.name === 'map';
  const type = isCollection ? parameterOf(container, container.name === 'list' ? 0 : 1) : DYN;
  if (typeof key.constant === 'string') return selectField(node, target, key.constant, type);
  const evaluateKey = key.evaluate;
  const read: Step['read'] = (value, run) => readKey(value, evaluateKey(run), node.at);
  return compileStep(node, target, { read, key: evaluateKey, type });
}

/** `has(a.b)`. What is neither a map nor an object, such as `null`, has no fields. */
export const has: Macro = ({ args, at }, scope) => {
  const [selection] = args;
  if (selection === undefined || args.length > 1) return undefined;
  if (selection.kind !== 'select' || selection.optional)
    throw new CelCompileError('invalid argument to has() macro', at);
  const target = scope.compile(selection.target);
  fieldType(contentType(target.type), selection.field, selection.at);
  target.path?.push(selection.field);
  const read = fieldReader(selection.field, selection.at);
  const evaluate = target.unwrapped ?? target.evaluate;
  return {
    type: BOOL,
    evaluate(run) {
      const value = evaluate(run);
      const container = value instanceof Optional ? value.value : value;
      return container !== undefined && read(container) !== undefined;
    },
  };
};

function selectField(node: Access, target: Compiled, field: string, type: Type): Compiled {
  target.path?.push(field);
  const step = { read: fieldReader(field, node.at), key: () => field, type };
  return { ...compileStep(node, target, step), path: target.path };
}

/** After one optional step, every further step is optional too. */
function compileStep({ optional, at }: Access, target: Compiled, { read, key, type }: Step): Compiled {
  if (optional || target.type.name === 'optional_type') {
    const evaluateContainer = unwrapping(target);
    return optionalResult(namedType('optional', type), (run) => {
      const container = evaluateContainer(run);
      return container === undefined ? undefined : read(container, run);
    });
  }
  const { evaluate } = target;
  return {
    type,
    evaluate(run) {
      const container = evaluate(run);
      const value = read(container, run);
      if (value !== undefined) return value;
      if (!(container instanceof Optional)) throw located(missing(container, key(run)), at);
      return container.value === undefined ? container : Optional.of(read(container.value, run));
    },
  };
}

function fieldReader(field: string, at: Position): (container: Value) => Value | undefined {
  // Only the few names that every object inherits need the slower test of ownership.
  const inherited = field in Object.prototype;
  return (container) => {
    if (typeof container !== 'object' || container === null) return undefined;
    if (container instanceof CelObject) return container.field(field);
    if (Array.isArray(container)) throw unsupportedIndex(field, at);
    return inherited ? ownValue(container as StringMap, field) : (container as StringMap)[field];
  };
}

function readKey(container: Value, key: Value, at: Position): Value | undefined {
  if (typeof container !== 'object' || container === null) return undefined;
  if (isList(container)) {
    if (!isNumeric(key) || !Number.isInteger(numberOf(key))) throw unsupportedIndex(key, at);
    return container[numberOf(key)];
  }
  if (container instanceof MixedMap || !(container instanceof CelObject)) return mapGet(container, key);
  return typeof key === 'string' ? container.field(key) : undefined;
}

function missing(container: Value, key: Value): CelError {
  const shown = isNumeric(key) ? exactly(key) : typeof key === 'object' ? typeNameOf(key) : key;
  return new CelError(`${isList(container) ? 'index out of bounds' : 'no such key'}: ${shown}`);
}

function unsupportedIndex(key: Value, at: Position): unknown {
  return located(new CelError(`unsupported index type '${typeNameOf(key)}' in list`), at);
}

function contentType(type: Type): Type {
  return type.name === 'optional_type' ? parameterOf(type, 0) : type;
}

export function fieldType(container: Type, field: string, at: Position): Type {
  if (isPrimitive(container) || container.name === 'list') {
    throw new CelCompileError(`type '${formatType(container)}' does not support field selection`, at);
  }
  if (container.name === 'map') return parameterOf(container, 1);
  if (container.fields === undefined || container.fields === 'any') return DYN;
  const type = container.fields.get(field);
  if (type === undefined) throw new CelCompileError(`undefined field '${field}'`, at);
  return type;
}
