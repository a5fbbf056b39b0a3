import { RE2JS, RE2JSException, type Matcher } from 're2js';
import { charge, chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { MAX_PATTERN_LENGTH } from '../limits.ts';
import { namedType } from '../static-type.ts';
import { CelObject } from '../values/value.ts';
import { nativeEquivalent } from './native.ts';

/** A parameter of this type takes a string, and the function gets it as a `Pattern`. */
export const PATTERN_TYPE = namedType('regex');

/** A pattern counts for its characters, its instructions, and the automata that any pattern has. */
const MAX_REMEMBERED_SIZE = 100_000;
const SIZE_OF_A_PATTERN = 300;
const UNBOUNDED_REPETITION = /[*+]|,\}/;
/** A search for `id:(\d+)` stops where its match does. */
const REPEATS_ONLY_AT_THE_END = /^[^*+|{]*[*+]\)*$/;
/** Matching is priced at text times program, its worst case, and discounted since that case is rare. */
const MATCHING_DISCOUNT = 8;

const recent = new Map<string, Pattern>();
let recentSize = 0;

/** An RE2 regular expression. */
export class Pattern extends CelObject {
  readonly typeName = PATTERN_TYPE.name;
  readonly regex: RE2JS;
  readonly #tester: { test(text: string): boolean };
  readonly #weight: number;

  constructor(regex: RE2JS) {
    super();
    this.regex = regex;
    this.#tester = nativeEquivalent(regex.pattern()) ?? regex;
    this.#weight = Math.max(1, regex.programSize() / MATCHING_DISCOUNT);
  }

  get groupCount(): number {
    return this.regex.groupCount();
  }

  test(text: string): boolean {
    chargeLength(text.length * this.#weight);
    return this.#tester.test(text);
  }

  /** Yields the matcher at each match, up to `limit` if that is not negative. */
  *matches(text: string, limit = -1): Generator<Matcher> {
    const matcher = this.regex.matcher(text);
    // One search is linear, but with `a*b|a` each of them reads to the end of the text before it settles on one `a`.
    const source = this.regex.pattern();
    const mayReadToEnd = UNBOUNDED_REPETITION.test(source) && !REPEATS_ONLY_AT_THE_END.test(source);
    chargeLength(text.length * this.#weight);
    let previousEnd: number | undefined;
    for (let count = 0; count !== limit && matcher.find();) {
      charge(1);
      if (mayReadToEnd) chargeLength(((text.length - matcher.end()) * this.#weight) / MATCHING_DISCOUNT);
      // Go does not count an empty match that touches the match before it.
      if (matcher.end() === previousEnd) continue;
      previousEnd = matcher.end();
      count++;
      yield matcher;
    }
  }
}

/** Recent patterns are remembered, for those that are known only during an evaluation. */
export function compilePattern(text: string): Pattern {
  if (text.length > MAX_PATTERN_LENGTH) {
    throw new CelError(`a regular expression exceeds the limit of ${MAX_PATTERN_LENGTH} characters`);
  }
  chargeLength(text.length);
  return recent.get(text) ?? remembered(text, new Pattern(compileRe2(text)));
}

function remembered(text: string, pattern: Pattern): Pattern {
  const size = text.length + pattern.regex.programSize() + SIZE_OF_A_PATTERN;
  if (size > MAX_REMEMBERED_SIZE) return pattern;
  if (recentSize + size > MAX_REMEMBERED_SIZE) {
    recent.clear();
    recentSize = 0;
  }
  recent.set(text, pattern);
  recentSize += size;
  return pattern;
}

function compileRe2(text: string): RE2JS {
  charge(text.length);
  try {
    const regex = RE2JS.compile(text);
    charge(regex.programSize());
    return regex;
  } catch (error) {
    throw error instanceof RE2JSException ? new CelError(error.message) : error;
  }
}
