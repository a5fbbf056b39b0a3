import { ownValue } from '@reeve/json';
import type { Run, Variables } from './compiler/compiled.ts';
import { compileTree } from './compiler/compile.ts';
import type { Declarations, Macro } from './compiler/scope.ts';
import { metered } from './cost.ts';
import { CelCompileError } from './errors.ts';
import { COST_LIMIT, foldingLimit } from './limits.ts';
import type { Overload } from './overload.ts';
import { formatType, mayBe, toType, type Type, type TypeLike } from './static-type.ts';
import { parse } from './syntax/parser.ts';
import type { Value } from './values/value.ts';

/** What `extend` adds to an environment. */
export interface Library<Host = unknown> {
  /** A name may have dots in it. */
  readonly variables?: Readonly<Record<string, TypeLike>>;
  readonly functions?: readonly Overload<Host>[];
  /** The type of the literal `name{...}`, if there is such a literal. */
  readonly structs?: (name: string) => Type | undefined;
  /** By name, with a dot before the name of a method. */
  readonly macros?: Readonly<Record<string, Macro>>;
}

export interface CompileOptions {
  /** Refuses an expression that plainly has none of these types. One of type `dyn` passes, and may give anything. */
  readonly expect?: TypeLike | readonly TypeLike[];
  /** If false, only syntax is checked: an unknown name or an unfit type is an error when evaluation reaches it. */
  readonly checked?: boolean;
}

export interface Program<Host = unknown> {
  readonly source: string;
  readonly type: Type;
  /** Each is a variable and fields under it. Nothing that lies outside these paths affects the result. */
  readonly reads: readonly (readonly string[])[];
  /** The names of the functions and methods that it calls, macros aside. */
  readonly functions: ReadonlySet<string>;
  /** Throws a `CelError`, or whatever else a function or variable of the host throws. */
  readonly evaluate: (variables: Variables, host: Host) => Value;
}

const NOTHING: Declarations = {
  variable: () => undefined,
  overloads: () => [],
  macro: () => undefined,
  struct: () => undefined,
};

/** The variables and functions that expressions may use. It never changes: `extend` makes another. */
export class Environment<in Host = unknown> {
  readonly #declarations: Declarations;

  constructor(declarations = NOTHING) {
    this.#declarations = declarations;
  }

  /** Where two overloads suit the same arguments, the one that was added later is called. */
  extend<Narrower extends Host = Host>(library: Library<Narrower>): Environment<Narrower> {
    const { variables = {}, functions = [], macros = {}, structs } = library;
    const outer = this.#declarations;
    const added = new Map<string, Overload<never>[]>();
    for (const overload of functions) {
      const key = overload.isMethod ? `.${overload.name}` : overload.name;
      added.set(key, [...(added.get(key) ?? []), overload]);
    }
    return new Environment<Narrower>({
      variable(name) {
        const type = ownValue(variables, name);
        return type === undefined ? outer.variable(name) : toType(type);
      },
      overloads: (name) => added.get(name)?.concat(outer.overloads(name)) ?? outer.overloads(name),
      macro: (name) => ownValue(macros, name) ?? outer.macro(name),
      struct: (name) => structs?.(name) ?? outer.struct(name),
    });
  }

  /** Throws a `CelCompileError`. */
  compile(source: string, { expect = 'dyn', checked = true }: CompileOptions = {}): Program<Host> {
    const tree = parse(source);
    const { type, evaluate, findings } = metered(
      foldingLimit(source),
      (root) => compileTree(root, this.#declarations, checked),
      tree,
    );
    const wanted = [expect].flat().map(toType);
    if (!wanted.some((each) => mayBe(type, each))) {
      const names = wanted.map((each) => formatType(each)).join(' or ');
      throw new CelCompileError(`must evaluate to ${names}, not ${formatType(type)}`, tree.at);
    }
    const { slots, functions } = findings;
    return {
      source,
      type,
      functions,
      reads: [...new Map(findings.reads.map((path) => [JSON.stringify(path), path])).values()],
      evaluate: (variables, host) =>
        metered<Run, Value>(COST_LIMIT, evaluate, { variables, host, slots: new Array<Value>(slots) }),
    };
  }
}
