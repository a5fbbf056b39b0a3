import { Scope, type Environment } from '@reeve/jmespath';
import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import type { EngineSettings, Eventually, Lookups } from '../lookups.ts';
import type { RuleInput } from '../rule.ts';
import { BUILT_INS } from '../variables/built-ins.ts';
import { layered, presetsFor } from '../variables/presets.ts';
import { Budget } from './budget.ts';
import { ClusterView } from './cluster-view.ts';
import { replay } from './eventually.ts';
import { seededDraw } from './seeded-draw.ts';

/** A compiled part of a policy. It is synchronous, and may be suspended by a lookup and replayed. */
export type Evaluator<T = Json> = (frame: Frame) => T;

/** Which rule is being evaluated. `home` is the namespace of a namespaced policy. */
export type RuleIdentity = { name: string; home: string | undefined; inBackground?: boolean };

interface Run {
  input: RuleInput;
  lookups: Lookups;
  home: string | undefined;
  inBackground: boolean;
  cluster?: ClusterView;
  builtIns?: Map<string, Json | undefined>;
  presets: JsonObject | undefined;
  budget: Budget;
}

export const DEFAULT_SETTINGS: EngineSettings = {
  defaultRegistry: 'docker.io',
  enableDefaultRegistryMutation: true,
  maxContextSize: 2 * 1024 * 1024,
};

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
  #load: Evaluator<Json | undefined> | undefined;
  #draws = 0;

  private constructor(run: Run, parent: Frame | undefined, label: string) {
    super();
    this.#run = run;
    this.#parent = parent;
    this.#label = label;
  }

  static root({ name, home, inBackground = false }: RuleIdentity, input: RuleInput, lookups: Lookups): Frame {
    const presets = input.presets && presetsFor(input.presets, name);
    return new Frame({ input, lookups, home, inBackground, presets, budget: new Budget() }, undefined, name);
  }

  get input(): RuleInput {
    return this.#run.input;
  }

  /** Whether workers carry the rule out, and not admission. */
  get inBackground(): boolean {
    return this.#run.inBackground;
  }

  get settings(): EngineSettings {
    return this.#run.lookups.settings?.() ?? DEFAULT_SETTINGS;
  }

  get defaultRegistry(): string {
    return this.settings.defaultRegistry;
  }

  get enableDefaultRegistryMutation(): boolean {
    return this.settings.enableDefaultRegistryMutation;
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

  /** The same variables, but for `request.object`. */
  withObject(object: JsonObject | null): Frame {
    const request = this.resolve('request');
    return isJsonObject(request) && request.object !== object ? this.bind('request', { ...request, object }) : this;
  }

  /** `load` runs when the name is first read, and sees the variables of this frame. */
  defer(name: string, load: Evaluator<Json | undefined>): Frame {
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

  preset(name: string): Json | undefined {
    return this.#run.presets && ownValue(this.#run.presets, name);
  }

  /** Counts the value of a context entry against `maxContextSize`. */
  charge<T extends Json | undefined>(value: T): T {
    if (value !== undefined) this.#run.budget.countContext(value, this.settings.maxContextSize);
    return value;
  }

  /** The frame for one turn of a loop. */
  turn(label: string): Frame {
    this.#run.budget.countElement();
    return this.fork(label);
  }

  toJson(): JsonObject {
    const variables: JsonObject = {};
    for (const name of this.#names()) setOwn(variables, name, this.resolve(name));
    return variables;
  }

  spent(steps: number): void {
    this.#run.budget.countSteps(steps);
  }

  now(): number {
    return this.#run.lookups.now();
  }

  random(): number {
    return seededDraw([this.#run.lookups.seed(), this.#labels(), this.#draws++]);
  }

  #builtIn(name: string): Json | undefined {
    const built = (this.#run.builtIns ??= new Map<string, Json | undefined>());
    if (!built.has(name)) built.set(name, layered(BUILT_INS.get(name)?.(this.#run.input, this), this.preset(name)));
    return built.get(name);
  }

  #names(): string[] {
    const outer = this.#parent ? this.#parent.#names() : [...BUILT_INS.keys(), ...Object.keys(this.#run.presets ?? {})];
    return this.#name === undefined ? outer : [...outer, this.#name];
  }

  #labels(): string[] {
    const outer = this.#parent ? this.#parent.#labels() : [];
    return this.#label === '' ? outer : [...outer, this.#label];
  }
}
