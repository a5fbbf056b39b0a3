import { functionError } from '../errors.ts';
import type { Evaluation } from '../evaluation.ts';
import { compiled } from './parameters.ts';
import { compileRegex } from './patterns.ts';
import { define, type Builtins } from './signature.ts';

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
const STEPS_PER_INSTRUCTION = 10;

export const RANDOM_FUNCTIONS: Builtins = {
  random: define([compiled(compileGenerator)], ([generate], evaluation) => generate(evaluation)),
};

/** Text that matches a pattern is a random walk through the pattern's automaton. */
function compileGenerator(pattern: string): (evaluation: Evaluation) => string {
  if (pattern === '') throw functionError('random', 'no pattern provided');
  const program = compileRegex('random', pattern).re2().prog as { start: number; inst: Instruction[] };
  return (evaluation) => {
    const { environment } = evaluation;
    let text = '';
    let instruction = program.inst[program.start];
    while (instruction?.op !== MATCH) {
      if (instruction === undefined || instruction.op === FAIL)
        throw functionError('random', 'the pattern matches nothing');
      evaluation.charge(STEPS_PER_INSTRUCTION);
      const { op, out, arg, runes } = instruction;
      if (CHARACTERS.includes(op)) text += pick(toRanges([...runes]), environment.random());
      instruction = program.inst[FORKS.includes(op) && environment.random() < 0.5 ? arg : out];
    }
    return text;
  };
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

function pick(ranges: readonly Range[], fraction: number): string {
  let offset = Math.floor(fraction * ranges.reduce((total, [first, last]) => total + last - first + 1, 0));
  for (const [first, last] of ranges) {
    if (first + offset <= last) return String.fromCodePoint(first + offset);
    offset -= last - first + 1;
  }
  throw functionError('random', 'the pattern matches nothing');
}
