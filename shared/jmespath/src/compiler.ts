import { JmespathSyntaxError } from './errors.ts';
import type { Evaluator } from './evaluation.ts';
import { BUILTINS } from './functions/builtins.ts';
import { BINARY_OPERATORS, compare, elementAt, negate, selectList, selectObject } from './operators.ts';
import { compilePath, compileRootPath } from './paths.ts';
import { flatten, memberValues, project, slice } from './projections.ts';
import type { Node, NodeOf } from './syntax-tree.ts';

/** A result that can repeat its input more often than this is measured before it is handed out. */
const UNMEASURED_REPEATS = 64;

export function compileTree(tree: Node): Evaluator {
  const compiler = new Compiler();
  const evaluate = compiler.compile(tree, true);
  if (compiler.repeats <= UNMEASURED_REPEATS) return evaluate;
  // `[@, @] | [@, @] | ...` is cheap to build, since its halves are shared, and ruinous for whoever serialises it.
  return (root, evaluation) => {
    const result = evaluate(root, evaluation);
    evaluation.chargeDeeply(result);
    return result;
  };
}

class Compiler {
  /** An upper bound on how often multi-selects can place one input value in the result. */
  repeats = 1;
  /** Nodes compiled so far. The growth over a loop's body is what one pass of that loop costs. */
  #nodes = 0;

  /** `atRoot` says that the node's current value is the root, which only then can be a Scope. */
  compile(node: Node, atRoot: boolean): Evaluator {
    this.#nodes++;
    switch (node.kind) {
      case 'current':
        return atRoot ? compileRootPath([]) : (current) => current;
      case 'literal': {
        const { value } = node;
        return () => value;
      }
      case 'path':
        return atRoot ? compileRootPath(node.names) : compilePath(node.names);
      case 'index':
        return elementAt(this.compile(node.subject, atRoot), node.index);
      case 'slice':
        return slice(this.compile(node.subject, atRoot), node);
      case 'flatten':
        return flatten(this.compile(node.subject, atRoot));
      case 'values':
        return memberValues(this.compile(node.subject, atRoot));
      case 'not':
        return negate(this.compile(node.subject, atRoot));
      case 'projection':
        return this.#projection(node, atRoot);
      case 'chain':
      case 'pipe':
        return BINARY_OPERATORS[node.kind](this.compile(node.left, atRoot), this.compile(node.right, false));
      case 'or':
      case 'and':
        return BINARY_OPERATORS[node.kind](this.compile(node.left, atRoot), this.compile(node.right, atRoot));
      case 'comparison':
        return compare(node.comparator, this.compile(node.left, atRoot), this.compile(node.right, atRoot));
      case 'list':
        this.repeats *= node.items.length;
        return selectList(node.items.map((item) => this.compile(item, atRoot)));
      case 'object':
        this.repeats *= node.members.length;
        return selectObject(node.members.map(([key, member]) => [key, this.compile(member, atRoot)]));
      case 'call':
        return this.#call(node, atRoot);
    }
  }

  #projection(node: NodeOf<'projection'>, atRoot: boolean): Evaluator {
    const subject = this.compile(node.subject, atRoot);
    const before = this.#nodes;
    const condition = node.condition && this.compile(node.condition, false);
    const body = this.compile(node.body, false);
    return project({ subject, condition, body, stepsPerElement: this.#nodes - before });
  }

  #call(node: NodeOf<'call'>, atRoot: boolean): Evaluator {
    const builtin = BUILTINS.get(node.name);
    if (builtin === undefined) throw new JmespathSyntaxError(`unknown function: ${node.name}`, node.column);
    const given = node.arguments.map(({ node: argument, isReference, column }) => {
      const before = this.#nodes;
      const evaluate = this.compile(argument, atRoot && !isReference);
      return { evaluate, steps: this.#nodes - before, isLiteral: argument.kind === 'literal', isReference, column };
    });
    return builtin({ name: node.name, column: node.column, arguments: given });
  }
}
