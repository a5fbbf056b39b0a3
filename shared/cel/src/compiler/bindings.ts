import { charge } from '../cost.ts';
import { CelCompileError, located, noSuchOverload, type Position } from '../errors.ts';
import { BOOL, DYN, commonType, namedType, parameterOf, type Type } from '../static-type.ts';
import type { Node } from '../syntax/tree.ts';
import { Optional } from '../values/optional.ts';
import type { Value } from '../values/value.ts';
import { checkType, optionalResult, unwrapping, type Compiled, type EvaluateUnwrapped } from './compiled.ts';
import { priced, type Macro, type Scope } from './scope.ts';

const OPTIONAL = namedType('optional');

/** `cel.bind`, and the methods of optionals that evaluate an argument only when they need it. */
export const BINDING_MACROS: Readonly<Record<string, Macro>> = {
  'cel.bind': ({ args }, scope) => (args.length === 3 ? bind(args as [Node, Node, Node], scope) : undefined),
  '.optMap': mapOptional(({ type, evaluate }) => optionalResult(namedType('optional', type), evaluate)),
  '.optFlatMap': mapOptional((body, at) => optionalResult(commonType(body.type, OPTIONAL), contentOf(body, at))),
  '.or': alternative((first, second, at) => {
    const [preferred, fallback] = [contentOf(first, at), contentOf(second, at)];
    const type = namedType('optional', commonType(parameterOf(first.type, 0), parameterOf(second.type, 0)));
    return optionalResult(type, (run) => {
      const value = preferred(run);
      return value === undefined ? fallback(run) : value;
    });
  }),
  // Kyverno accepts a receiver that is not an optional, and gives it back.
  '.orValue': alternative((first, { evaluate: fallback }) => {
    const preferred = unwrapping(first);
    return {
      type: DYN,
      evaluate(run) {
        const value = preferred(run);
        return value === undefined ? fallback(run) : value;
      },
    };
  }),
  '.hasValue': ({ target, args, at }, scope) => {
    if (target === undefined || args.length > 0) return undefined;
    const content = contentOf(scope.compile(target), at);
    return { type: BOOL, evaluate: (run) => content(run) !== undefined };
  },
};

/** Gives the variable that a macro binds a slot, and returns the scope in which it is seen. */
export function declareLocal(node: Node, type: Type, scope: Scope): { slot: number; scope: Scope } {
  const slot = scope.findings.slots++;
  return { slot, scope: scope.with(localName(node), { type, evaluate: (run) => run.slots[slot] as Value }) };
}

export function localName(node: Node): string {
  if (node.kind !== 'name') throw new CelCompileError('argument must be a simple name', node.at);
  return node.name;
}

/** The value is computed when it is first used. */
function bind([variable, valueNode, bodyNode]: [Node, Node, Node], scope: Scope): Compiled {
  const [{ type, constant, evaluate: compute }, price] = priced(scope, () => scope.compile(valueNode));
  // A constant is read while compiling, when there are no slots.
  if (constant !== undefined)
    return scope.with(localName(variable), { type, constant, evaluate: compute }).compile(bodyNode);
  const slot = scope.findings.slots++;
  // An error is not remembered, so computing it again has to be paid for.
  const local: Compiled = {
    type,
    evaluate(run) {
      const known = run.slots[slot];
      if (known !== undefined) return known;
      charge(price);
      return (run.slots[slot] = compute(run));
    },
  };
  const body = scope.with(localName(variable), local).compile(bodyNode);
  const { evaluate } = body;
  return {
    type: body.type,
    evaluate(run) {
      run.slots[slot] = undefined;
      return evaluate(run);
    },
  };
}

function mapOptional(wrap: (body: Compiled, at: Position) => Compiled): Macro {
  return ({ target, args, at }, outer) => {
    if (target === undefined || args.length !== 2) return undefined;
    const source = outer.compile(target);
    const content = contentOf(source, at);
    const { slot, scope } = declareLocal(args[0] as Node, parameterOf(source.type, 0), outer);
    const mapped = wrap(scope.compile(args[1] as Node), at);
    const result = unwrapping(mapped);
    return optionalResult(namedType('optional', parameterOf(mapped.type, 0)), (run) =>
      (run.slots[slot] = content(run)) === undefined ? undefined : result(run),
    );
  };
}

function alternative(combine: (first: Compiled, second: Compiled, at: Position) => Compiled): Macro {
  return ({ target, args, at }, scope) =>
    target && args.length === 1 ? combine(scope.compile(target), scope.compile(args[0] as Node), at) : undefined;
}

function contentOf(optional: Compiled, at: Position): EvaluateUnwrapped {
  checkType(optional, OPTIONAL, at);
  return (
    optional.unwrapped ??
    ((run) => {
      const value = optional.evaluate(run);
      if (value instanceof Optional) return value.value;
      throw located(noSuchOverload(), at);
    })
  );
}
