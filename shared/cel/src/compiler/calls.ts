import { chargeLength } from '../cost.ts';
import { CelError, located, noSuchOverload, type Position } from '../errors.ts';
import type { Overload } from '../overload.ts';
import { commonTypeOf, mayBe, substitute, type Type, type TypeBindings } from '../static-type.ts';
import { qualifiedName, type NodeOf } from '../syntax/tree.ts';
import { Bytes, typeNameOf, type Value } from '../values/value.ts';
import { folded, noMatchingOverload, type Compiled, type Evaluate } from './compiled.ts';
import { checkLiteralArgument, preparedArguments } from './literal-arguments.ts';
import { undeclared } from './names.ts';
import type { Scope } from './scope.ts';

type Candidate = Overload<never>;

const OPERATOR = /^\W|^_\W/;

export function compileCall(node: NodeOf<'call'>, scope: Scope): Compiled {
  const { declarations } = scope;
  const { target, at } = node;
  const namespace = target && qualifiedName(target);
  const namespaced = `${namespace}.${node.name}`;
  const isNamespaced =
    namespace !== undefined && (declarations.macro(namespaced) || declarations.overloads(namespaced).length > 0);
  const call = isNamespaced ? { ...node, target: undefined, name: namespaced } : node;
  const key = call.target ? `.${call.name}` : call.name;

  const expanded = declarations.macro(key)?.(call, scope);
  if (expanded) return expanded;
  const args = (call.target ? [call.target, ...call.args] : call.args).map((arg) => scope.compile(arg));
  const overloads = declarations.overloads(key);
  if (overloads.length === 0) throw undeclared(call.name, at);
  scope.findings.functions.add(call.name);
  return applyOverloads(overloads, args, at);
}

/** Calls whichever overload suits the arguments. Their static types rule out what they can; their values decide. */
export function applyOverloads(overloads: readonly Candidate[], written: readonly Compiled[], at: Position): Compiled {
  const { name, isMethod } = overloads[0] as Candidate;
  const sameArity = overloads.filter(({ parameters }) => parameters.length === written.length);
  const args = preparedArguments(sameArity, written, at);
  const candidates: Candidate[] = [];
  const results: Type[] = [];
  for (const overload of sameArity) {
    const bindings: TypeBindings = new Map();
    if (!args.every(({ type }, index) => mayBe(type, overload.parameters[index] as Type, bindings))) continue;
    candidates.push(overload);
    results.push(substitute(overload.result, bindings));
  }
  if (candidates.length === 0) throw noMatchingOverload(name, written, at, isMethod);

  const compiled = { type: commonTypeOf(results), evaluate: dispatcher(candidates, args, at) };
  if (candidates.some(({ implementation }) => 'hosted' in implementation)) return compiled;
  checkLiteralArgument(name, args, compiled, at);
  return folded(compiled, args);
}

function dispatcher(candidates: readonly Candidate[], args: readonly Compiled[], at: Position): Evaluate {
  const evaluators = args.map(({ evaluate }) => evaluate);
  return (run) => {
    const values = new Array<Value>(evaluators.length);
    for (let index = 0; index < values.length; index++) values[index] = (evaluators[index] as Evaluate)(run);
    try {
      // The arguments are paid for first, since a call that fails has read them too.
      let length = 0;
      for (const value of values) length += textLength(value);
      chargeLength(length);
      const { implementation } = choose(candidates, values);
      const result =
        'pure' in implementation ? implementation.pure(...values) : implementation.hosted(run.host as never, ...values);
      chargeLength(Array.isArray(result) ? result.length : textLength(result));
      return result;
    } catch (error) {
      throw located(error, at);
    }
  };
}

function choose(candidates: readonly Candidate[], values: readonly Value[]): Candidate {
  for (const candidate of candidates) {
    let index = 0;
    while (candidate.guards[index]?.(values[index] as Value)) index++;
    if (index === values.length) return candidate;
  }
  const { name } = candidates[0] as Candidate;
  if (OPERATOR.test(name)) throw noSuchOverload();
  throw new CelError(`no such overload: ${name}(${values.map(typeNameOf).join(', ')})`);
}

function textLength(value: Value): number {
  return typeof value === 'string' ? value.length : value instanceof Bytes ? value.value.length : 0;
}
