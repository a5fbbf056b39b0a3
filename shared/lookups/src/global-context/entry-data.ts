import type { Eventually } from '@reeve/engine';
import type { Json } from '@reeve/json';
import type { EntryPlan } from './entry-plan.ts';

const ENVIRONMENT = { now: Date.now, random: Math.random };

/** What a GlobalContextEntry holds now. Each view of it is worked out when it is first read after a change. */
export class EntryData {
  /** Why there is no data. */
  problem: string | undefined;
  readonly #name: string;
  readonly #projections: EntryPlan['projections'];
  readonly #views = new Map<string, Json>();
  #whole: (() => Json) | undefined;
  #settle: (() => void) | undefined;
  readonly #settled = new Promise<void>((resolve) => (this.#settle = resolve));

  constructor(name: string, projections: EntryPlan['projections'] = new Map()) {
    this.#name = name;
    this.#projections = projections;
  }

  get isLoading(): boolean {
    return !this.#whole && this.problem === undefined;
  }

  set(whole: () => Json): void {
    this.#whole = whole;
    this.problem = undefined;
    this.#views.clear();
    this.#settle?.();
  }

  fail(problem: string): void {
    this.problem = problem;
    this.#settle?.();
  }

  /** Waits only for the first load, and throws while the entry is failing: stale data would pass for a verdict. */
  read(projection = ''): Eventually<Json | undefined> {
    if (this.problem !== undefined)
      throw new Error(`the GlobalContextEntry ${this.#name} has no data: ${this.problem}`);
    const whole = this.#whole;
    if (!whole) return this.#settled.then(() => this.read(projection));
    const data = this.#view('', whole);
    if (projection === '') return data;
    const expression = this.#projections.get(projection);
    return expression && this.#view(projection, () => expression.evaluate(data, ENVIRONMENT));
  }

  #view(name: string, compute: () => Json): Json {
    if (!this.#views.has(name)) this.#views.set(name, compute());
    return this.#views.get(name) ?? null;
  }
}
