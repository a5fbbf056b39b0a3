import { createHash } from 'node:crypto';
import { Scope, type Environment } from '@reeve/jmespath';
import { setOwn, type Json, type JsonObject } from '@reeve/json';
import type { Eventually, Lookups } from '../lookups.ts';
import type { RuleInput } from '../rule.ts';
import { BUILT_INS } from '../variables/built-ins.ts';
import { ClusterView } from './cluster-view.ts';
import { replay } from './eventually.ts';

/** A compiled part of a policy. It is synchronous, and may be suspended by a lookup and replayed. */
export type Evaluator<T = Json> = (frame: Frame) => T;

/** Which rule is being evaluated. `home` is the namespace of a namespaced policy. */
export type RuleIdentity = { name: string; home: string | undefined };

interface Run {
  input: RuleInput;
  lookups: Lookups;
  home: string | undefined;
  cluster?: ClusterView;
  builtIns?: Map<string, Json | undefined>;
}

/**
 * The variables in sight at one point of an evaluation: a chain in which each link adds at most one name.
 *
 * Random numbers derive from the labels along the chain and a count. Each replay and each load counts in a new link,
 * so the numbers do not depend on which lookups had to wait.
 */
export class Frame extends Scope implements Environment {
  readonly #run: Run;
  readonly #parent: Frame | undefined;
  readonly #label: string;
  #name: string | undefined;
  #value: Json | undefined;
  #load: Evaluator | undefined;
  #draws = 0;

  private constructor(run: Run, parent: Frame | undefined, label: string) {
    super();
    this.#run = run;
    this.#parent = parent;
    this.#label = label;
  }

  static root({ name, home }: RuleIdentity, input: RuleInput, lookups: Lookups): Frame {
    return new Frame({ input, lookups, home }, undefined, name);
  }

  get cluster(): ClusterView {
    return (this.#run.cluster ??= new ClusterView(this.#run.lookups, this.#run.home));
  }

  fork(label: string): Frame {
    return new Frame(this.#run, this, label);
  }

  bind(name: string, value: Json): Frame {
    const frame = this.fork('');
    frame.#name = name;
    frame.#value = value;
    return frame;
  }

  /** `load` runs when the name is first read, and sees the variables of this frame. */
  defer(name: string, load: Evaluator): Frame {
    const frame = this.fork('');
    frame.#name = name;
    frame.#load = load;
    return frame;
  }

  /** The unit of replay: a lookup that has to wait repeats this much, and no more. */
  step<T>(label: string, evaluate: Evaluator<T>): Eventually<T> {
    return replay(() => evaluate(this.fork(label)));
  }

  resolve(name: string): Json | undefined {
    if (!this.#parent) return this.#builtIn(name);
    if (name !== this.#name) return this.#parent.resolve(name);
    if (this.#load) {
      this.#value = this.#load(this.#parent.fork(`context ${name}`));
      this.#load = undefined;
    }
    return this.#value;
  }

  toJson(): JsonObject {
    const variables: JsonObject = {};
    for (const name of this.#names()) setOwn(variables, name, this.resolve(name));
    return variables;
  }

  now(): number {
    return this.#run.lookups.now();
  }

  random(): number {
    const source = JSON.stringify([this.#run.lookups.seed(), this.#labels(), this.#draws++]);
    return createHash('sha256').update(source).digest().readUIntBE(0, 6) / 2 ** 48;
  }

  #builtIn(name: string): Json | undefined {
    const built = (this.#run.builtIns ??= new Map<string, Json | undefined>());
    if (!built.has(name)) built.set(name, BUILT_INS.get(name)?.(this.#run.input));
    return built.get(name);
  }

  #names(): string[] {
    const outer = this.#parent ? this.#parent.#names() : [...BUILT_INS.keys()];
    return this.#name === undefined ? outer : [...outer, this.#name];
  }

  #labels(): string[] {
    const outer = this.#parent ? this.#parent.#labels() : [];
    return this.#label === '' ? outer : [...outer, this.#label];
  }
}
