import type { NamedExpression } from '@reeve/api';
import {
  CelCompileError,
  CelError,
  objectType,
  typeNameOf,
  withTotalCostLimit,
  type Environment,
  type Type,
  type Variables,
} from '@reeve/cel';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import { Suspension } from '../evaluation/eventually.ts';
import { Site } from '../evaluation/site.ts';
import type { Eventually, Lookups } from '../lookups.ts';
import type { PolicyProblem } from '../compiled-policy.ts';
import type { FieldPath, Matcher, RuleInput, RuleReads } from '../rule.ts';
import { inputReads } from '../variables/reads.ts';
import { Activation, type Declarations, type Expression, type Extras } from './activation.ts';

interface ScopeState extends Declarations {
  environment: Environment<Activation>;
  site: Site;
  reads: Set<FieldPath>;
  functions: Set<string>;
  /** By variable, the keys of the maps that the policy itself declares. */
  declaredKeys?: ReadonlyMap<string, readonly string[]>;
}

/** Whether an error is the policy's own, and so a verdict. A failed lookup is not. */
export function isPolicyError(error: unknown): error is Error {
  return error instanceof CelError || error instanceof EvaluationError;
}

/** Gives what `recover` makes of an error of the policy's own. Any other error passes through. */
export function recovering<T>(act: Expression<T>, recover: (error: Error) => NoInfer<T>): Expression<T> {
  return (activation) => {
    try {
      return act(activation);
    } catch (error) {
      if (!isPolicyError(error)) throw error;
      return recover(error);
    }
  };
}

/** The same read, in the terms of a classic rule's variables. */
function classicPath(path: FieldPath): FieldPath | undefined {
  const [name = ''] = path;
  if (name === 'object' || name === 'oldObject') return ['request', ...path];
  if (name.startsWith('authorizer')) return ['request', 'userInfo'];
  return name === 'request' ? path : undefined;
}

function attempt<T>(activation: Activation, act: Expression<T>): Eventually<T> {
  try {
    return withTotalCostLimit(act, activation);
  } catch (error) {
    if (error instanceof Suspension) return error.answered.then(() => attempt(activation.with({}), act));
    throw error;
  }
}

/** A place in a policy, while its CEL is being compiled: which names are in sight, and where problems are reported. */
export class Scope {
  readonly #state: ScopeState;

  private constructor(state: ScopeState) {
    this.#state = state;
  }

  /**
   * At the `spec` of a kind of `policies.kyverno.io`, where an absent object is an empty map. `home` is the namespace
   * of a namespaced policy.
   */
  static root(environment: Environment<Activation>, problems: PolicyProblem[], home?: string): Scope {
    return new Scope({ ...Scope.native(environment, problems, home).#state, absentObject: {} });
  }

  /** At the `spec` of a policy whose CEL is the API server's, where an absent object is null. */
  static native(environment: Environment<Activation>, problems: PolicyProblem[], home?: string): Scope {
    return Scope.within(Site.root('spec', problems), environment, home);
  }

  /** In a classic policy, whose site also learns what is read. */
  static within(site: Site, environment: Environment<Activation>, home?: string): Scope {
    return new Scope({
      environment,
      site,
      home,
      absentObject: null,
      variables: new Map(),
      reads: new Set(),
      functions: new Set(),
    });
  }

  get home(): string | undefined {
    return this.#state.home;
  }

  at(...keys: (string | number)[]): Scope {
    return new Scope({ ...this.#state, site: this.#state.site.at(...keys) });
  }

  /** The names that are in sight here, at the place of `other`. */
  movedTo(other: Scope): Scope {
    return new Scope({ ...this.#state, site: other.#state.site });
  }

  salted(salt: string): Scope {
    return new Scope({ ...this.#state, salt });
  }

  examining(examine: Declarations['examine']): Scope {
    return new Scope({ ...this.#state, examine });
  }

  /** An expression that reads any other key of the map `variable` is refused. */
  declaring(variable: string, keys: readonly string[]): Scope {
    return new Scope({ ...this.#state, declaredKeys: new Map(this.#state.declaredKeys).set(variable, keys) });
  }

  refuse(message: string): void {
    this.#state.site.refuse(message);
  }

  /** `expect` is checked against what is known of the type now. The caller checks the value. */
  expression(source: string, expect?: string | string[]): Expression {
    return this.#compile(source, expect).evaluate;
  }

  condition(source: string): Expression<boolean> {
    const evaluate = this.expression(source, 'bool');
    return (activation) => {
      const value = evaluate(activation);
      if (typeof value === 'boolean') return value;
      throw new CelError(`type conversion error from '${typeNameOf(value)}' to 'bool'`);
    };
  }

  /** Compiles the `variables` at this place. Each sees those before it, and the scope that is returned sees all. */
  withVariables(list: readonly NamedExpression[] = []): Scope {
    const variables = new Map(this.#state.variables);
    const types: Record<string, Type | string> = Object.create(null) as Record<string, Type | string>;
    const declared = (): Scope => {
      const extension = { variables: { variables: objectType('variables', { ...types }) } };
      return new Scope({ ...this.#state, variables, environment: this.#state.environment.extend(extension) });
    };
    list.forEach(({ name, expression }, i) => {
      const { evaluate, type } = declared().at('variables', i, 'expression').#compile(expression);
      variables.set(name, evaluate);
      types[name] = type;
    });
    return declared();
  }

  /** What every expression compiled so far reads, in this scope or one made from the same root. */
  reads(matcher: Matcher): RuleReads {
    return inputReads(this.#state.reads, matcher);
  }

  /** Whether any of those expressions can call an outside service. */
  get callsOut(): boolean {
    return [...this.#state.functions].some((name) => name.startsWith('http.'));
  }

  /** Calls `act`, and again with a fresh activation each time that a lookup has made it wait. */
  run<T>(input: RuleInput, lookups: Lookups, act: Expression<T>, extras?: Extras): Eventually<T> {
    return attempt(new Activation(this.#state, input, lookups, extras), act);
  }

  #compile(source: string, expect?: string | string[]): { evaluate: Expression; type: Type | string } {
    const { environment, site, reads, functions, declaredKeys } = this.#state;
    try {
      const program = environment.compile(source, { expect });
      for (const name of program.functions) functions.add(name);
      for (const [variable = '', key] of program.reads) {
        if (key !== undefined && declaredKeys?.get(variable)?.includes(key) === false)
          site.refuse(`Invalid value: ${JSON.stringify(source)}: spec.${variable} has no entry named "${key}"`);
      }
      for (const path of program.reads.map(classicPath)) {
        if (!path) continue;
        reads.add(path);
        site.noteRead(path);
      }
      // Its getters are the variables that the environments declare.
      const evaluate: Expression = (activation) => program.evaluate(activation as unknown as Variables, activation);
      return { evaluate, type: program.type };
    } catch (error) {
      if (!(error instanceof CelCompileError)) throw error;
      site.refuse(`Invalid value: ${JSON.stringify(source)}: ${error.message}`);
      return { evaluate: () => null, type: 'dyn' };
    }
  }
}
