import { posix } from 'node:path';
import { checkStringLength } from '../evaluation.ts';
import { compareText } from '../values.ts';
import { NUMBER, STRING, oneOf } from './parameters.ts';
import { define, type Builtins } from './signature.ts';

const NOT_ASCII = /[\u0080-\uffff]/;
const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;
const DOTTED_CAPITAL_I = '\u0130';

export const TEXT_FUNCTIONS: Builtins = {
  starts_with: define([STRING, STRING], ([text, prefix]) => text.startsWith(prefix)),
  ends_with: define([STRING, STRING], ([text, suffix]) => text.endsWith(suffix)),
  compare: define([STRING, STRING], ([left, right]) => compareText(left, right)),
  equal_fold: define([STRING, STRING], ([left, right]) => fold(left) === fold(right)),
  to_upper: define([STRING], ([text]) => recase(text, upper)),
  to_lower: define([STRING], ([text]) => recase(text.replaceAll(DOTTED_CAPITAL_I, 'i'), lower)),
  join: define([STRING, oneOf('array[string]')], ([separator, parts]) => join(parts, separator)),
  split: define([STRING, STRING], ([text, separator]) => (separator === '' ? Array.from(text) : text.split(separator))),
  replace: define([STRING, STRING, STRING, NUMBER], ([text, old, replacement, count]) =>
    replace(text, old, replacement, Math.trunc(count)),
  ),
  replace_all: define([STRING, STRING, STRING], ([text, old, replacement]) => replace(text, old, replacement, -1)),
  trim: define([STRING, STRING], ([text, cutset]) => {
    const unwanted = new Set(cutset);
    const characters = Array.from(text);
    const isKept = (character: string): boolean => !unwanted.has(character);
    return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
  }),
  trim_prefix: define([STRING, STRING], ([text, prefix]) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  truncate: define([STRING, NUMBER], ([text, length]) => {
    const kept = Math.max(0, Math.trunc(length));
    return Array.from(text.slice(0, 2 * kept))
      .slice(0, kept)
      .join('');
  }),
  path_canonicalize: define([STRING], ([path]) => (path === '' ? '' : posix.normalize(path).replace(/(?!^)\/$/, ''))),
};

export function countCodePoints(text: string): number {
  return text.replace(SURROGATE_PAIR, ' ').length;
}

function join(parts: readonly string[], separator: string): string {
  checkStringLength(parts.reduce((length, part) => length + part.length, (parts.length - 1) * separator.length));
  return parts.join(separator);
}

/** A negative count means every occurrence. Empty text occurs before each character and at the end. */
function replace(text: string, old: string, replacement: string, count: number): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  if (count >= 0 && count < parts.length - 1) parts.push(parts.splice(count).join(old));
  return join(parts, replacement);
}

/** Go changes case one character for one, whatever its neighbours: `ß` does not become `SS`. */
function recase(text: string, convert: (text: string) => string): string {
  if (!NOT_ASCII.test(text)) return convert(text);
  return Array.from(text, (character) => {
    const converted = convert(character);
    return converted.length === character.length ? converted : character;
  }).join('');
}

function fold(text: string): string {
  return recase(recase(text, upper), lower);
}

function upper(text: string): string {
  return text.toUpperCase();
}

function lower(text: string): string {
  return text.toLowerCase();
}
