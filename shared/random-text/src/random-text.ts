import type { RE2JS } from 're2js';

/** A step of the automaton that re2js compiles. The library does not type it; the tests of `random` pin its shape. */
interface Instruction {
  op: number;
  out: number;
  /** A fork's second way on. */
  arg: number;
  /** One code point, or inclusive ranges as pairs. */
  runes: Int32Array;
}

type Range = readonly [first: number, last: number];

/** RE2's operation codes. The others (captures, anchors) produce no text. */
const FORKS = [1, 2];
const FAIL = 5;
const MATCH = 6;
const CHARACTERS = [8, 9, 10, 11];

const PRINTABLE_ASCII: Range = [0x20, 0x7e];
const LAST_CODE_POINT = 0x10ffff;

export interface Chance {
  /** From 0 up to, but not including, 1. */
  random(): number;
  /** Called before each step. A walk has no bound of its own, so this throws to end one that costs too much. */
  onStep(): void;
}

/** A random walk through the pattern's automaton. `undefined` when the pattern matches nothing. */
export function randomText(pattern: RE2JS, chance: Chance): string | undefined {
  const program = pattern.re2().prog as { start: number; inst: Instruction[] };
  let text = '';
  let instruction = program.inst[program.start];
  while (instruction?.op !== MATCH) {
    if (instruction === undefined || instruction.op === FAIL) return undefined;
    chance.onStep();
    const { op, out, arg, runes } = instruction;
    const character = CHARACTERS.includes(op) ? pick(toRanges([...runes]), chance.random()) : '';
    if (character === undefined) return undefined;
    text += character;
    instruction = program.inst[FORKS.includes(op) && chance.random() < 0.5 ? arg : out];
  }
  return text;
}

/** Open-ended classes, such as `.` and `[^a]`, are narrowed to printable ASCII where that leaves a choice. */
function toRanges(runes: readonly number[]): Range[] {
  const ranges = runes.flatMap((first, index): Range[] =>
    index % 2 === 0 ? [[first, runes[index + 1] ?? first]] : [],
  );
  if (runes.at(-1) !== LAST_CODE_POINT) return ranges;
  const printable = ranges
    .map(([first, last]): Range => [Math.max(first, PRINTABLE_ASCII[0]), Math.min(last, PRINTABLE_ASCII[1])])
    .filter(([first, last]) => first <= last);
  return printable.length > 0 ? printable : ranges;
}

function pick(ranges: readonly Range[], fraction: number): string | undefined {
  let offset = Math.floor(fraction * ranges.reduce((total, [first, last]) => total + last - first + 1, 0));
  for (const [first, last] of ranges) {
    if (first + offset <= last) return String.fromCodePoint(first + offset);
    offset -= last - first + 1;
  }
  return undefined;
}
