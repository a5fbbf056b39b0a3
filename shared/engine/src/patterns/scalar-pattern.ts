import { jsonEquals, type Json } from '@reeve/json';
import { compareQuantities, parseDuration, parseQuantity } from '@reeve/units';
import { compileWildcard } from '@reeve/wildcard';
import { numberOf } from '../conditions/comparison.ts';

type Test = (value: Json) => boolean;

const BOUND = String.raw`([-+]?\d+(?:\.\d+)?[A-Za-z]*)`;
const RANGE = new RegExp(`^${BOUND}(!?)-${BOUND}$`);
const OPERATOR = /^(>=|<=|[<>!](?=.))?\s*(.*)$/s;

const ACCEPTS: Record<string, (order: number) => boolean> = {
  '>=': (order) => order >= 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '<': (order) => order < 0,
  '!': (order) => order !== 0,
};

/** Such as `1-10` or `1Gi-2Gi`. */
export function isRange(text: string): boolean {
  return RANGE.exec(text)?.[2] === '';
}

/** Compares as durations, else as quantities, else as text against wildcards. Null counts as the amount zero. */
function compileComparison(operator: string, operand: string): Test {
  const accepts = ACCEPTS[operator] ?? ((order: number) => order === 0);
  const duration = parseDuration(operand);
  const quantity = parseQuantity(operand);
  const matches = operator === '' || operator === '!' ? compileWildcard(operand) : undefined;
  const whole = /^-?\d{1,15}$/.test(operand) ? Number(operand) : undefined;
  return (value) => {
    if (typeof value === 'object' && value !== null) return false;
    if (whole !== undefined && typeof value === 'number') return accepts(value - whole);
    const text = String(value ?? 0);
    const ownDuration = duration === undefined ? undefined : parseDuration(text);
    if (duration !== undefined && ownDuration !== undefined) return accepts(ownDuration - duration);
    const ownQuantity = quantity && parseQuantity(text);
    if (ownQuantity) return accepts(compareQuantities(ownQuantity, quantity));
    return value !== null && matches !== undefined && accepts(matches(text) ? 0 : 1);
  };
}

function compileTerm(term: string): Test {
  const [, low, outside, high = ''] = RANGE.exec(term) ?? [];
  if (low === undefined) {
    const [, operator = '', operand = ''] = OPERATOR.exec(term) ?? [];
    return compileComparison(operator, operand);
  }
  const first = compileComparison(outside ? '<' : '>=', low);
  const second = compileComparison(outside ? '>' : '<=', high);
  return outside ? (value) => first(value) || second(value) : (value) => first(value) && second(value);
}

/** A pattern's leaf. Text may hold wildcards, comparisons and ranges, joined by `&` and `|`. */
export function compileScalarPattern(pattern: Json): Test {
  if (pattern === null) return (value) => !value;
  if (typeof pattern === 'number') return (value) => numberOf(value) === pattern;
  if (typeof pattern !== 'string') return (value) => jsonEquals(value, pattern);
  const alternatives = pattern.split('|').map((text) => text.split('&').map((term) => compileTerm(term.trim())));
  return (value) => value === pattern || alternatives.some((terms) => terms.every((test) => test(value)));
}
