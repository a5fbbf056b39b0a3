import { charge } from '../cost.ts';
import { CelCompileError, CelError, located, noSuchOverload } from '../errors.ts';
import { BOOL, DYN, INT, formatType, isPrimitive, parameterOf, type Type } from '../static-type.ts';
import type { Node, NodeOf } from '../syntax/tree.ts';
import { isAnyMap, mapGet, mapKeys } from '../values/maps.ts';
import { isList, typeNameOf, type Value } from '../values/value.ts';
import { declareLocal, localName } from './bindings.ts';
import { checkType, type Compiled, type Run } from './compiled.ts';
import { priced, type Scope } from './scope.ts';

/**
 * What every comprehension has in common. With one variable it visits a list's items or a map's keys; with two, each
 * index or key and its value.
 */
export interface Loop {
  /** The last argument of the macro. */
  readonly body: Compiled;
  /** The type of the first variable. */
  readonly itemType: Type;
  /** Evaluates the range, and gives its items or keys. */
  readonly open: (run: Run) => readonly Value[];
  /** Sets the variables for one step, and tells whether the filter, if there is one, lets it pass. */
  readonly enter: (run: Run, items: readonly Value[], index: number) => boolean;
  /** The value of the first variable. */
  readonly current: (run: Run) => Value;
}

/** The arguments are the variables, then perhaps a filter, then the body. */
export function compileLoop({ target, args, at }: NodeOf<'call'>, variables: 1 | 2, outer: Scope): Loop {
  const range = outer.compile(target as Node);
  if (isPrimitive(range.type) || range.type.name === 'optional_type') {
    throw new CelCompileError(`expression of type '${formatType(range.type)}' cannot be range of a comprehension`, at);
  }
  const [firstNode, secondNode] = args as [Node, Node];
  if (variables === 2 && localName(firstNode) === localName(secondNode)) {
    throw new CelCompileError(`duplicate variable name: ${localName(firstNode)}`, secondNode.at);
  }
  const [keyType, valueType] = entryTypes(range.type);
  const itemType = variables === 1 && range.type.name === 'list' ? valueType : keyType;
  const first = declareLocal(firstNode, itemType, outer);
  const second = variables === 2 ? declareLocal(secondNode, valueType, first.scope) : undefined;
  const { scope } = second ?? first;
  const [parts, price] = priced(scope, () => args.slice(variables).map((node) => scope.compile(node)));
  const body = parts.pop() as Compiled;
  const [filter] = parts;
  if (filter) checkType(filter, BOOL, at);

  const { slot } = first;
  const rangeSlot = outer.findings.slots++;
  const evaluateRange = range.evaluate;
  return {
    body,
    itemType,
    current: (run) => run.slots[slot] as Value,
    open(run) {
      const container = (run.slots[rangeSlot] = evaluateRange(run));
      if (isList(container)) return container;
      if (isAnyMap(container)) return mapKeys(container);
      throw located(new CelError(`got '${typeNameOf(container)}', expected iterable type`), at);
    },
    enter(run, items, index) {
      charge(price);
      const { slots } = run;
      const item = (slots[slot] = items[index] as Value);
      if (second !== undefined) {
        const container = slots[rangeSlot] as Value;
        if (isAnyMap(container)) {
          slots[second.slot] = mapGet(container, item);
        } else {
          slots[slot] = index;
          slots[second.slot] = item;
        }
      }
      return filter === undefined || asBool(filter.evaluate(run));
    },
  };
}

export function asBool(value: Value): boolean {
  if (typeof value !== 'boolean') throw noSuchOverload();
  return value;
}

function entryTypes(range: Type): [key: Type, value: Type] {
  if (range.name === 'list') return [INT, parameterOf(range, 0)];
  return range.name === 'map' ? [parameterOf(range, 0), parameterOf(range, 1)] : [DYN, DYN];
}
