import { randomText } from '@reeve/random-text';
import type { RE2JS } from 're2js';
import { functionError } from '../errors.ts';
import { compiled } from './parameters.ts';
import { compileRegex } from './patterns.ts';
import { define, type Builtins } from './signature.ts';

const STEPS_PER_INSTRUCTION = 10;

export const RANDOM_FUNCTIONS: Builtins = {
  random: define([compiled(compilePattern)], ([pattern], evaluation) => {
    const text = randomText(pattern, {
      random: () => evaluation.environment.random(),
      onStep: () => evaluation.charge(STEPS_PER_INSTRUCTION),
    });
    if (text === undefined) throw functionError('random', 'the pattern matches nothing');
    return text;
  }),
};

function compilePattern(pattern: string): RE2JS {
  if (pattern === '') throw functionError('random', 'no pattern provided');
  return compileRegex('random', pattern);
}
