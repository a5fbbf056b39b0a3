import { canonicalJson } from '@reeve/json';
import { functionError } from '../errors.ts';
import { typeName } from '../values.ts';
import { ANY, STRING, oneOf } from './parameters.ts';
import { define, type Builtins } from './signature.ts';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;
const LARGEST_EXACT_FLOAT32 = 2 ** 24;
const FLOAT32_DIGITS = 9;

export const CONVERSION_FUNCTIONS: Builtins = {
  type: define([ANY], ([value]) => typeName(value)),
  to_array: define([ANY], ([value]) => (Array.isArray(value) ? value : [value])),
  to_string: define([ANY], ([value], evaluation) => {
    if (typeof value === 'string') return value;
    evaluation.chargeDeeply(value);
    return canonicalJson(value).replace(ESCAPED_BY_GO, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
  }),
  to_number: define([oneOf('any')], ([value]) => {
    const number = typeof value === 'string' && DECIMAL.test(value) ? Number(value) : value;
    return typeof number === 'number' && Number.isFinite(number) ? number : null;
  }),
  to_boolean: define([STRING], ([text]) => {
    const word = text.toLowerCase();
    if (word === 'true' || word === 'false') return word === 'true';
    throw functionError('to_boolean', "lowercase argument must be 'true' or 'false'");
  }),
};

/** A scalar where text is wanted. Kyverno writes numbers with no exponent and in single precision, so this does too. */
export function scalarText(value: string | number | boolean): string {
  if (typeof value !== 'number' || (Number.isInteger(value) && Math.abs(value) <= LARGEST_EXACT_FLOAT32)) {
    return String(value);
  }
  const single = Math.fround(value);
  let digits = 1;
  while (digits < FLOAT32_DIGITS && Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const [mantissa = '', power = '0'] = Math.abs(single)
    .toExponential(digits - 1)
    .split('e');
  const figures = mantissa.replace('.', '');
  const point = Number(power) + 1;
  const sign = single < 0 ? '-' : '';
  if (point <= 0) return `${sign}0.${'0'.repeat(-point)}${figures}`;
  return (
    sign + (point >= figures.length ? figures.padEnd(point, '0') : `${figures.slice(0, point)}.${figures.slice(point)}`)
  );
}
