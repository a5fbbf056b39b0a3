import type { Json } from '@reeve/json';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileText, compileValue, type Template } from '../variables/template.ts';
import type { Mismatch } from './mismatch.ts';

/** The state of one comparison. */
export interface Walk {
  /** What the pattern's variables came to, by slot. */
  values: readonly Json[];
  /** When given, collects for each conditional and existence anchor on the way whether its field was ever there. */
  sightings?: Map<string, boolean>;
}

/** A compiled part of a pattern. A value of `undefined` stands for a field that is not there. */
export type Shape = (value: Json | undefined, walk: Walk) => Mismatch | undefined;

/** A text of a pattern: known now, or found in a slot of the walk. */
export type Reading = { fixed: Json } | { slot: number };

const TAG_MAP = /(^|\.)metadata\.(labels|annotations)$/;

/** A place in a pattern, while it is being compiled. */
export class Place {
  readonly #path: string;
  readonly #site: Site | undefined;
  readonly #slots: Evaluator[];

  private constructor(path: string, site: Site | undefined, slots: Evaluator[]) {
    this.#path = path;
    this.#site = site;
    this.#slots = slots;
  }

  /** Each text with variables adds its evaluator to `slots`. */
  static root(site: Site, slots: Evaluator[]): Place {
    return new Place(site.path, site, slots);
  }

  get holdsTags(): boolean {
    return TAG_MAP.test(this.#path);
  }

  at(step: string | number): Place {
    return new Place(`${this.#path}.${step}`, this.#site?.at(step), this.#slots);
  }

  /** For what a variable came to, which is never searched for more variables. */
  literal(): Place {
    return new Place(this.#path, undefined, []);
  }

  readValue(text: string): Reading {
    return this.#site ? this.#read(compileValue(text, this.#site)) : { fixed: text };
  }

  readKey(text: string): Reading {
    return this.#site ? this.#read(compileText(text, this.#site)) : { fixed: text };
  }

  #read({ render, constant }: Template): Reading {
    return constant === undefined ? { slot: this.#slots.push(render) - 1 } : { fixed: constant };
  }
}
