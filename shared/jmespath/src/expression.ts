import type { Json } from '@reeve/json';
import { compileTree } from './compiler.ts';
import { MissingKeyError } from './errors.ts';
import { Evaluation, Scope, type Environment } from './evaluation.ts';
import { parse } from './parser.ts';
import { findReads } from './reads.ts';

export interface Expression {
  readonly source: string;
  /** An upper bound on what is read from the root. Each path stands for its whole subtree; `@` is the empty path. */
  readonly reads: readonly (readonly string[])[];
  /** Changes nothing. The result may share parts with the root and the expression's literals: do not modify it. */
  evaluate(root: Json | Scope, environment: Environment): Json;
}

/** The current value while the root is a Scope. Multi-selects see that it is not null; all else asks the Scope. */
const SCOPE_STAND_IN: Json = {};

/** Throws a JmespathSyntaxError, also for an unknown function or the wrong number of arguments. */
export function compileExpression(source: string): Expression {
  const tree = parse(source);
  const evaluate = compileTree(tree);
  return {
    source,
    reads: findReads(tree),
    evaluate(root, environment) {
      const isScope = root instanceof Scope;
      const evaluation = new Evaluation(environment, isScope ? root : undefined);
      try {
        const result = evaluate(isScope ? SCOPE_STAND_IN : root, evaluation);
        if (result === undefined) throw new MissingKeyError(evaluation.missingKey);
        return result;
      } finally {
        environment.spent?.(evaluation.cost);
      }
    },
  };
}
