import { charge, chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { decodeUtf8 } from '../standard/conversions.ts';
import { isAnyMap, mapEntries } from '../values/maps.ts';
import { exactly, formatDouble, isDouble, isNumeric, numberOf, padExponent } from '../values/numbers.ts';
import { Duration, Timestamp } from '../values/time.ts';
import { Bytes, TypeValue, isList, typeNameOf, type Value } from '../values/value.ts';

/** Gives `undefined` for a value of a type that the clause does not take. */
type Clause = (value: Value, precision: number) => string | undefined;

const CLAUSE = /%(?:\.(\d+))?(.?)/gs;
const MAX_PRECISION = 100;
const ESCAPED = '\x07\b\f\n\r\t\v\\"';

const CLAUSES = new Map<string, Clause>([
  ['s', plain],
  ['d', (value) => (isDouble(value) ? notFinite(value) : inBase(value, 10))],
  ['o', (value) => inBase(value, 8)],
  ['b', (value) => inBase(typeof value === 'boolean' ? Number(value) : value, 2)],
  ['x', hexadecimal],
  ['X', (value) => hexadecimal(value)?.toUpperCase()],
  ['f', (value, places) => (isNumeric(value) ? (notFinite(value) ?? fixed(numberOf(value), places, true)) : undefined)],
  ['e', (value, places) => (isNumeric(value) ? padExponent(numberOf(value).toExponential(places)) : undefined)],
]);

/** `format` as Kubernetes and Kyverno have it, which quotes the strings inside lists and maps. */
export function formatText(template: string, args: readonly Value[]): string {
  let index = 0;
  return template.replace(CLAUSE, (whole, precision: string | undefined, letter: string) => {
    if (whole === '%%') return '%';
    const value = args[index++];
    const clause = CLAUSES.get(letter);
    const places = Number(precision ?? 6);
    if (letter === '') throw new CelError('unexpected end of string');
    if (value === undefined) throw new CelError(`index ${index - 1} out of range`);
    if (!clause) throw new CelError(`could not parse formatting clause: unrecognized formatting clause "${letter}"`);
    if (places > MAX_PRECISION) throw new CelError(`precision ${places} exceeds the limit of ${MAX_PRECISION}`);
    const text = clause(value, places) ?? unfit(value, whole);
    chargeLength(text.length);
    return text;
  });
}

export function quote(text: string): string {
  const escaped = Array.from(text, (character) => {
    const index = ESCAPED.indexOf(character);
    return index === -1 ? character : `\\${'abfnrtv\\"'.charAt(index)}`;
  });
  return `"${escaped.join('')}"`;
}

function unfit(value: Value, clause: string): never {
  throw new CelError(`error during formatting: ${clause} cannot be used on a value of type ${typeNameOf(value)}`);
}

function plain(value: Value): string | undefined {
  if (isNumeric(value)) return isDouble(value) ? formatDouble(numberOf(value)) : String(exactly(value));
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Bytes) return decodeUtf8(value);
  if (value instanceof Timestamp || value instanceof Duration) return value.toJson();
  if (value instanceof TypeValue) return value.name;
  if (isList(value)) return `[${value.map(nested).join(', ')}]`;
  if (!isAnyMap(value)) return undefined;
  const entries = mapEntries(value).map(([key, member]) => `${nested(key)}:${nested(member)}`);
  return `{${entries.sort().join(', ')}}`;
}

function nested(value: Value): string {
  const text = plain(value) ?? unfit(value, '%s');
  charge(1);
  chargeLength(text.length);
  if (isNumeric(value) && isDouble(value)) return notFinite(value) ? quote(text) : fixed(numberOf(value), 6, false);
  if (typeof value === 'string') return quote(text);
  if (value instanceof Bytes) return `b${quote(text)}`;
  if (value instanceof Timestamp) return `timestamp("${text}")`;
  if (value instanceof Duration) return `duration("${text}")`;
  return value instanceof TypeValue ? `type(${text})` : text;
}

function notFinite(value: Value): string | undefined {
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : undefined;
}

function fixed(value: number, places: number, useGrouping: boolean): string {
  charge(50);
  const digits = Math.min(places, 20);
  const options = {
    useGrouping,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    roundingMode: 'halfEven',
  };
  return value.toLocaleString('en-US', options as Intl.NumberFormatOptions) + '0'.repeat(places - digits);
}

function inBase(value: Value, base: number): string | undefined {
  return isNumeric(value) && !isDouble(value) ? exactly(value).toString(base) : undefined;
}

function hexadecimal(value: Value): string | undefined {
  if (typeof value === 'string') return Buffer.from(value).toString('hex');
  return value instanceof Bytes ? value.value.toString('hex') : inBase(value, 16);
}
