import type { PolicyProblem } from '../compiled-policy.ts';
import type { FieldPath } from '../rule.ts';

interface SiteState {
  path: string;
  problems: PolicyProblem[];
  /** Collects what is read of the built-in variables. */
  reads: Set<FieldPath>;
  /** For each variable that the policy declares, what loading it reads. */
  declared: ReadonlyMap<string, ReadonlySet<FieldPath>>;
  current?: string;
}

/** A place in a policy, while it is being compiled: where problems are reported, and which names are in sight. */
export class Site {
  readonly #state: SiteState;

  private constructor(state: SiteState) {
    this.#state = state;
  }

  static root(path: string, problems: PolicyProblem[]): Site {
    return new Site({ path, problems, reads: new Set(), declared: new Map() });
  }

  get path(): string {
    return this.#state.path;
  }

  /** The expression that `{{ @ }}` stands for here, if any. */
  get current(): string | undefined {
    return this.#state.current;
  }

  at(...keys: (string | number)[]): Site {
    let { path } = this.#state;
    for (const key of keys) path += typeof key === 'number' ? `[${key}]` : `.${key}`;
    return new Site({ ...this.#state, path });
  }

  /** The names that are in sight here, at the place of `other`. */
  movedTo(other: Site): Site {
    return new Site({ ...this.#state, path: other.path });
  }

  withCurrent(current: string): Site {
    return new Site({ ...this.#state, current });
  }

  collectingInto(reads: Set<FieldPath>): Site {
    return new Site({ ...this.#state, reads });
  }

  declaring(name: string, reads: ReadonlySet<FieldPath> = new Set()): Site {
    return new Site({ ...this.#state, declared: new Map(this.#state.declared).set(name, reads) });
  }

  refuse(message: string): void {
    this.#state.problems.push({ path: this.path, message });
  }

  /** Records that an expression here reads `path`. Reading a declared variable reads what loading it does. */
  noteRead(path: FieldPath): void {
    const { declared, reads } = this.#state;
    const [name] = path;
    const own = name === undefined ? undefined : declared.get(name);
    const indirect = name === undefined ? [...declared.values()] : [own ?? []];
    for (const paths of indirect) for (const read of paths) reads.add(read);
    if (!own) reads.add(path);
  }
}
