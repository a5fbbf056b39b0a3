import type { Overload } from '../overload.ts';
import type { Type } from '../static-type.ts';
import type { Node, NodeOf } from '../syntax/tree.ts';
import type { Compiled } from './compiled.ts';

/** Compiles a call whose arguments are not simply evaluated. `undefined` leaves it to the ordinary functions. */
export type Macro = (call: NodeOf<'call'>, scope: Scope) => Compiled | undefined;

/** What an environment offers. A method is listed with a dot before its name. */
export interface Declarations {
  variable(name: string): Type | undefined;
  overloads(name: string): readonly Overload<never>[];
  macro(name: string): Macro | undefined;
  struct(name: string): Type | undefined;
}

/** What is learnt of an expression while it is compiled. */
export interface Findings {
  readonly reads: string[][];
  readonly functions: Set<string>;
  slots: number;
  nodes: number;
}

/** The names in sight at one place in an expression. */
export interface Scope {
  readonly declarations: Declarations;
  readonly findings: Findings;
  readonly locals: ReadonlyMap<string, Compiled>;
  compile(node: Node): Compiled;
  with(name: string, local: Compiled): Scope;
}

const NODES_PER_UNIT = 8;

/** Compiles something that may run many times, and tells what each run costs. */
export function priced<T>({ findings }: Scope, compile: () => T): [compiled: T, price: number] {
  const before = findings.nodes;
  const compiled = compile();
  return [compiled, Math.max(1, (findings.nodes - before) / NODES_PER_UNIT)];
}
