import { chargeLength, chargeSearch } from '../cost.ts';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import type { Int } from '../values/numbers.ts';
import { codePoints, sliceCodePoints } from '../values/text.ts';
import { Bytes } from '../values/value.ts';
import { formatText, quote } from './format.ts';

const SPACE = /\p{White_Space}/u;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

export const STRINGS: readonly Overload[] = [
  method('string.charAt(int): string', (text: string, index: Int) => {
    const points = codePoints(text);
    return points[within(points, index)] ?? '';
  }),
  method('string.indexOf(string): int', (text: string, part: string) => search(text, part, 0, 'indexOf')),
  method('string.indexOf(string, int): int', (text: string, part: string, from: Int) =>
    search(text, part, from, 'indexOf'),
  ),
  method('string.lastIndexOf(string): int', (text: string, part: string) => {
    chargeSearch(text, part);
    return pointIndex(text, text.lastIndexOf(part));
  }),
  method('string.lastIndexOf(string, int): int', (text: string, part: string, from: Int) =>
    search(text, part, from, 'lastIndexOf'),
  ),
  method('string.lowerAscii(): string', (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase())),
  method('string.upperAscii(): string', (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase())),
  method('string.replace(string, string): string', replace),
  method('string.replace(string, string, int): string', replace),
  method('string.split(string): list<string>', split),
  method('string.split(string, int): list<string>', split),
  method('string.substring(int): string', substring),
  method('string.substring(int, int): string', substring),
  method('string.trim(): string', trim),
  method('string.reverse(): string', (text: string) => Array.from(text).reverse().join('')),
  method('string.format(list<dyn>): string', formatText),
  method('list<string>.join(): string', join),
  method('list<string>.join(string): string', join),
  fn('strings.quote(string): string', quote),
];

export const ENCODERS: readonly Overload[] = [
  fn('base64.encode(bytes): string', ({ value }: Bytes) => value.toString('base64')),
  fn('base64.decode(string): bytes', (written: string) => {
    const text = written.replace(/[\r\n]/g, '');
    if (isBase64(text) || (!text.endsWith('=') && isBase64(text.padEnd(Math.ceil(text.length / 4) * 4, '=')))) {
      return new Bytes(Buffer.from(text, 'base64'));
    }
    throw new CelError(`illegal base64 data at input byte ${text.search(/[^A-Za-z\d+/]|.$/)}`);
  }),
];

export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && BASE64.test(text);
}

function within(points: string | string[], index: Int): number {
  if (index < 0 || index > points.length) throw new CelError(`index out of range: ${index}`);
  return Number(index);
}

function pointIndex(text: string, unitIndex: number): number {
  return unitIndex <= 0 ? unitIndex : codePoints(text.slice(0, unitIndex)).length;
}

function search(text: string, part: string, from: Int, direction: 'indexOf' | 'lastIndexOf'): number {
  const points = codePoints(text);
  if (from < 0) throw new CelError(`index out of range: ${from}`);
  if (part !== '' && from >= points.length) return -1;
  chargeSearch(text, part);
  return pointIndex(text, text[direction](part, sliceCodePoints(points, 0, Number(from)).length));
}

function substring(text: string, start: Int, end?: Int): string {
  const points = codePoints(text);
  if (end !== undefined && start > end) throw new CelError(`invalid substring range. start: ${start}, end: ${end}`);
  return sliceCodePoints(points, within(points, start), within(points, end ?? points.length));
}

/** At most `limit` parts, if that is not negative: the last holds the rest. */
function split(text: string, separator: string, limit: Int = -1): string[] {
  if (limit === 0) return [];
  return limitParts(partsOf(text, separator), separator, Number(limit));
}

function partsOf(text: string, separator: string): string[] {
  chargeSearch(text, separator);
  return separator === '' ? Array.from(text) : text.split(separator);
}

function limitParts(parts: string[], separator: string, limit: number): string[] {
  if (limit <= 0 || parts.length <= limit) return parts;
  return [...parts.slice(0, limit - 1), parts.slice(limit - 1).join(separator)];
}

function replace(text: string, old: string, replacement: string, limit: Int = -1): string {
  const parts = old === '' ? ['', ...text, ''] : partsOf(text, old);
  return join(limitParts(parts, old, Number(limit) + 1), replacement);
}

function join(parts: readonly string[], separator = ''): string {
  chargeLength(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

/** Unicode's white space, which is not quite JavaScript's. */
function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (end > start && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
