import { CelError, charge, hostFn, type Overload, type Value } from '@reeve/cel';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { RegistryAccess } from '../../images/registry.ts';

/** All that the libraries can see besides their arguments. */
export interface LibraryHost {
  readonly cluster: ClusterView;
  /** Only an ImageValidatingPolicy has credentials of its own. */
  readonly examination?: { readonly access: RegistryAccess };
  /** Milliseconds since the epoch. */
  now(): number;
  /** From 0 up to, but not including, 1. */
  random(): number;
}

export type Library = Overload<LibraryHost>[];

const COST_OF_A_LOOKUP = 100;

/** A signature such as `resource.Get(...)`, and the same with the function's initial in lower case. */
export function bothSpellings(signature: string): string[] {
  return [signature, signature.replace(/[A-Z](?=\w*\()/, (initial) => initial.toLowerCase())];
}

/** Pays for a lookup. A refusal by the `ClusterView` becomes an error of the expression, which `||` and `&&` can absorb. */
export function lookingUp<T>(failure: string, lookUp: () => T): T {
  charge(COST_OF_A_LOOKUP);
  try {
    return lookUp();
  } catch (error) {
    throw error instanceof EvaluationError ? new CelError(`${failure}: ${error.message}`) : error;
  }
}

/** A function that looks something up, in both spellings. `failure` begins its error messages. */
export function lookupFn<TArgs extends Value[]>(
  signature: string,
  failure: string,
  lookUp: (cluster: ClusterView, ...args: TArgs) => Value,
): Library {
  return bothSpellings(signature).map((spelling) =>
    hostFn<LibraryHost>(spelling, ({ cluster }, ...args) =>
      lookingUp(failure, () => lookUp(cluster, ...(args as Value[] as TArgs))),
    ),
  );
}
