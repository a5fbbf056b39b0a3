import type { NamedExpression } from '@reeve/api';
import type { Expression } from './activation.ts';
import { isPolicyError, type Scope } from './scope.ts';

/** True when every condition is. One that is false outweighs another's error, which is otherwise thrown. */
export function compileConditions(list: readonly NamedExpression[] | undefined, scope: Scope): Expression<boolean> {
  return allOf((list ?? []).map(({ expression }, i) => scope.at(i, 'expression').condition(expression)));
}

export function allOf(conditions: readonly Expression<boolean>[]): Expression<boolean> {
  return (activation) => {
    let failure: Error | undefined;
    for (const condition of conditions) {
      try {
        if (!condition(activation)) return false;
      } catch (error) {
        if (!isPolicyError(error)) throw error;
        failure ??= error;
      }
    }
    if (failure) throw failure;
    return true;
  };
}
