import { isAbsorbable, located, noSuchOverload, type CelError } from '../errors.ts';
import { BOOL, commonType, mayBe } from '../static-type.ts';
import type { NodeOf } from '../syntax/tree.ts';
import { checkType, folded, noMatchingOverload, type Compiled, type Evaluate } from './compiled.ts';
import type { Scope } from './scope.ts';

/** An operand that decides the result outweighs the errors of the others, wherever it stands. */
export function compileLogic({ operator, operands, at }: NodeOf<'logic'>, scope: Scope): Compiled {
  const compiled = operands.map((node) => {
    const operand = scope.compile(node);
    checkType(operand, BOOL, node.at);
    return operand;
  });
  const evaluators = compiled.map(({ evaluate }) => evaluate);
  const decisive = operator === '||';
  const evaluate: Evaluate = (run) => {
    let failure: CelError | undefined;
    for (let index = 0; index < evaluators.length; index++) {
      try {
        const value = (evaluators[index] as Evaluate)(run);
        if (value === decisive) return decisive;
        if (value !== !decisive) failure ??= noSuchOverload();
      } catch (error) {
        if (!isAbsorbable(error)) throw error;
        failure ??= error;
      }
    }
    if (failure !== undefined) throw located(failure, at);
    return !decisive;
  };
  return folded({ type: BOOL, evaluate }, compiled);
}

export function compileConditional(node: NodeOf<'conditional'>, scope: Scope): Compiled {
  const condition = scope.compile(node.condition);
  const whenTrue = scope.compile(node.whenTrue);
  const whenFalse = scope.compile(node.whenFalse);
  const parts = [condition, whenTrue, whenFalse];
  if (!mayBe(condition.type, BOOL)) throw noMatchingOverload('_?_:_', parts, node.at);
  const test = condition.evaluate;
  const first = whenTrue.evaluate;
  const second = whenFalse.evaluate;
  const evaluate: Evaluate = (run) => {
    const value = test(run);
    if (value === true) return first(run);
    if (value === false) return second(run);
    throw located(noSuchOverload(), node.at);
  };
  return folded({ type: commonType(whenTrue.type, whenFalse.type), evaluate }, parts);
}
