import type { Json, JsonObject } from '@reeve/json';
import { JmespathLimitError, MissingKeyError } from './errors.ts';
import { MAX_EVALUATION_COST, MAX_STRING_LENGTH, MAX_VALUE_DEPTH } from './limits.ts';

/** Everything besides its root that an expression can see. What these throw reaches the caller untouched. */
export interface Environment {
  /** Milliseconds since the epoch. */
  now(): number;
  /** In [0, 1), seeded by the caller. */
  random(): number;
  /** Hears the cost of each evaluation, however it ended. */
  spent?(steps: number): void;
  /** The IP addresses of a host, for `is_external_url`. Without it, that function fails on names that need DNS. */
  resolveHost?(name: string): readonly string[];
  /** For `image_normalize`. The default is `docker.io`. */
  readonly defaultRegistry?: string;
  /** Whether `image_normalize` writes the default registry out. The default is true. */
  readonly enableDefaultRegistryMutation?: boolean;
}

/** A root whose top-level names are resolved only when an expression reaches them. */
export abstract class Scope {
  /** `undefined` or a MissingKeyError means a missing key. Anything else thrown reaches the caller untouched. */
  abstract resolve(name: string): Json | undefined;
  /** The whole root, for `@`. */
  abstract toJson(): JsonObject;
}

/** Compiled code. `undefined` stands for a missing key, whose name is then in `evaluation.missingKey`. */
export type Evaluator = (current: Json, evaluation: Evaluation) => Json | undefined;

const CHARACTERS_PER_STEP = 8;

/** The state of one call of `evaluate`. */
export class Evaluation {
  readonly environment: Environment;
  readonly scope: Scope | undefined;
  missingKey = '';
  /** The error in flight is the scope's. Its class cannot tell, since a scope may evaluate expressions too. */
  scopeFailed = false;
  #cost = 0;

  constructor(environment: Environment, scope: Scope | undefined) {
    this.environment = environment;
    this.scope = scope;
  }

  get cost(): number {
    return this.#cost;
  }

  missing(key: string): undefined {
    this.missingKey = key;
    return undefined;
  }

  /** Reads one name from the scope, or without a name, all of it. */
  readScope(scope: Scope, name?: string): Json | undefined {
    try {
      if (name === undefined) return scope.toJson();
      const value = scope.resolve(name);
      return value === undefined ? this.missing(name) : value;
    } catch (error) {
      if (error instanceof MissingKeyError) return this.missing(error.key);
      this.scopeFailed = true;
      throw error;
    }
  }

  charge(steps: number): void {
    this.#cost += steps;
    if (this.#cost > MAX_EVALUATION_COST) {
      throw new JmespathLimitError(`the expression exceeds the cost limit of ${MAX_EVALUATION_COST} steps`);
    }
  }

  chargeCharacters(count: number): void {
    this.charge(Math.ceil(count / CHARACTERS_PER_STEP));
  }

  /** Pays for the whole of a value. Parts that it shares count each time, as they will for whoever walks it. */
  chargeDeeply(value: Json | undefined, depth = 1): void {
    this.charge(1);
    if (typeof value === 'string') this.chargeCharacters(value.length);
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_VALUE_DEPTH) {
      throw new JmespathLimitError(`a value is nested beyond the limit of ${MAX_VALUE_DEPTH} levels`);
    }
    if (Array.isArray(value)) {
      for (const item of value) this.chargeDeeply(item, depth + 1);
      return;
    }
    for (const key in value) {
      this.chargeCharacters(key.length);
      this.chargeDeeply(value[key], depth + 1);
    }
  }
}

/** Call it before building a string that could be much longer than what it is made from. */
export function checkStringLength(length: number): void {
  if (length > MAX_STRING_LENGTH) {
    throw new JmespathLimitError(`the expression builds a string beyond the limit of ${MAX_STRING_LENGTH} characters`);
  }
}
