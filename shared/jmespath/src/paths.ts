import { isJsonObject, type Json } from '@reeve/json';
import type { Evaluation, Evaluator } from './evaluation.ts';

/** A name that an object lacks is a missing key. A name asked of anything else, null included, gives null. */
export function compilePath(names: readonly string[]): Evaluator {
  // Only a name such as `constructor` can be inherited, so the others skip the check.
  const mayBeInherited = names.some((name) => name in Object.prototype);
  return (current, evaluation) => {
    let value: Json | undefined = current;
    for (const name of names) {
      if (!isJsonObject(value)) return null;
      value = mayBeInherited && !Object.hasOwn(value, name) ? undefined : value[name];
      if (value === undefined) return evaluation.missing(name);
    }
    return value;
  };
}

/** A path from the root, which may be a Scope. The empty path is `@`. */
export function compileRootPath(names: readonly string[]): Evaluator {
  const [first, ...rest] = names;
  const followAll = compilePath(names);
  const followRest = compilePath(rest);
  return (root: Json, evaluation: Evaluation) => {
    if (evaluation.scope === undefined) return followAll(root, evaluation);
    const value = evaluation.readScope(evaluation.scope, first);
    return value === undefined ? undefined : followRest(value, evaluation);
  };
}
