import { charge } from '../cost.ts';
import { CelError, isAbsorbable, located, noSuchOverload, type Position } from '../errors.ts';
import { BOOL, namedType, parameterOf } from '../static-type.ts';
import { sortedBy } from '../values/sorting.ts';
import { identityOf, isAnyMap, mapEntries, mapOf, type Entry } from '../values/maps.ts';
import type { Value } from '../values/value.ts';
import { checkType, type Compiled, type Run } from './compiled.ts';
import { asBool, compileLoop, type Loop } from './loop.ts';
import type { Macro } from './scope.ts';

type Fold = (loop: Loop, at: Position) => Compiled;

/** For each number of arguments that a macro takes, how many of them are variables. */
type Arities = Readonly<Record<number, 1 | 2>>;

const ONE_OR_TWO: Arities = { 2: 1, 3: 2 };
const TWO_WITH_FILTER: Arities = { 3: 2, 4: 2 };

export const COMPREHENSIONS: Readonly<Record<string, Macro>> = {
  '.all': comprehension(ONE_OR_TWO, quantifier(false)),
  '.exists': comprehension(ONE_OR_TWO, quantifier(true)),
  '.exists_one': comprehension(ONE_OR_TWO, existsOne),
  '.existsOne': comprehension(ONE_OR_TWO, existsOne),
  '.filter': comprehension({ 2: 1 }, filter),
  '.map': comprehension({ 2: 1, 3: 1 }, transformList),
  '.transformList': comprehension(TWO_WITH_FILTER, transformList),
  '.transformMap': comprehension(TWO_WITH_FILTER, transformMap),
  '.transformMapEntry': comprehension(TWO_WITH_FILTER, transformMapEntry),
  '.sortBy': comprehension({ 2: 1 }, sortBy),
};

function comprehension(arities: Arities, fold: Fold): Macro {
  return (call, scope) => {
    const variables = arities[call.args.length];
    return variables && fold(compileLoop(call, variables, scope), call.at);
  };
}

/** Like `||` and `&&`, a step that decides the result outweighs the errors of the others. */
function quantifier(decisive: boolean): Fold {
  return ({ open, enter, body }, at) => {
    checkType(body, BOOL, at);
    const test = body.evaluate;
    return {
      type: BOOL,
      evaluate(run) {
        const items = open(run);
        let failure: CelError | undefined;
        for (let index = 0; index < items.length; index++) {
          try {
            enter(run, items, index);
            if (asBool(test(run)) === decisive) return decisive;
          } catch (error) {
            if (!isAbsorbable(error)) throw located(error, at);
            failure ??= error;
          }
        }
        if (failure !== undefined) throw located(failure, at);
        return !decisive;
      },
    };
  };
}

/** Evaluates to what `finish` makes of the results of the steps. A step that gives `undefined` is left out. */
function collecting<T>(
  { open, enter }: Loop,
  at: Position,
  step: (run: Run) => T | undefined,
  finish: (results: T[]) => Value,
): Compiled['evaluate'] {
  return (run) => {
    const items = open(run);
    const results: T[] = [];
    try {
      for (let index = 0; index < items.length; index++) {
        const result = enter(run, items, index) ? step(run) : undefined;
        if (result !== undefined) results.push(result);
      }
      return finish(results);
    } catch (error) {
      throw located(error, at);
    }
  };
}

function passing({ body, current }: Loop, at: Position): (run: Run) => Value | undefined {
  checkType(body, BOOL, at);
  return (run) => (asBool(body.evaluate(run)) ? current(run) : undefined);
}

function existsOne(loop: Loop, at: Position): Compiled {
  return { type: BOOL, evaluate: collecting(loop, at, passing(loop, at), (found) => found.length === 1) };
}

function filter(loop: Loop, at: Position): Compiled {
  return { type: namedType('list', loop.itemType), evaluate: collecting(loop, at, passing(loop, at), (list) => list) };
}

function transformList(loop: Loop, at: Position): Compiled {
  const { type, evaluate } = loop.body;
  return { type: namedType('list', type), evaluate: collecting(loop, at, evaluate, (list) => list) };
}

function transformMap(loop: Loop, at: Position): Compiled {
  const { body, current, itemType } = loop;
  const step = (run: Run): Entry => [current(run), body.evaluate(run)];
  return { type: namedType('map', itemType, body.type), evaluate: collecting(loop, at, step, mapOf) };
}

function transformMapEntry(loop: Loop, at: Position): Compiled {
  const { body } = loop;
  checkType(body, namedType('map'), at);
  const type = namedType('map', parameterOf(body.type, 0), parameterOf(body.type, 1));
  return { type, evaluate: collecting(loop, at, body.evaluate, mergeDisjoint) };
}

function mergeDisjoint(maps: readonly Value[]): Value {
  const merged = new Map<unknown, Entry>();
  for (const map of maps) {
    if (!isAnyMap(map)) throw noSuchOverload();
    for (const entry of mapEntries(map)) {
      charge(1);
      const key = identityOf(entry[0]);
      if (merged.has(key)) throw new CelError(`insert failed: key ${String(key)} already exists`);
      merged.set(key, entry);
    }
  }
  return mapOf([...merged.values()]);
}

function sortBy(loop: Loop, at: Position): Compiled {
  const step = (run: Run): Entry => [loop.body.evaluate(run), loop.current(run)];
  return { type: namedType('list', loop.itemType), evaluate: collecting(loop, at, step, sortedBy) };
}
