import { has } from '../compiler/access.ts';
import { BINDING_MACROS } from '../compiler/bindings.ts';
import { COMPREHENSIONS } from '../compiler/comprehensions.ts';
import { OPERATORS } from '../compiler/operators.ts';
import { chargeSearch } from '../cost.ts';
import type { Library } from '../environment.ts';
import { fn, method } from '../overload.ts';
import type { Pattern } from '../regex/pattern.ts';
import { mapKeys, type AnyMap } from '../values/maps.ts';
import { codePoints } from '../values/text.ts';
import type { Bytes, Value } from '../values/value.ts';
import { ARITHMETIC } from './arithmetic.ts';
import { CALENDAR } from './calendar.ts';
import { CONVERSIONS } from './conversions.ts';
import { OPTIONALS } from './optionals.ts';

const SIZES = {
  list: (list: Value[]) => list.length,
  string: (text: string) => codePoints(text).length,
  map: (map: AnyMap) => mapKeys(map).length,
  bytes: (bytes: Bytes) => bytes.value.length,
};

/** CEL's standard definitions, with optionals, `cel.bind` and two-variable comprehensions. */
export const LANGUAGE: Library = {
  macros: { has, ...OPERATORS, ...COMPREHENSIONS, ...BINDING_MACROS },
  functions: [
    ...ARITHMETIC,
    ...CONVERSIONS,
    ...CALENDAR,
    ...OPTIONALS,
    ...Object.entries(SIZES).flatMap(([type, size]) => [
      fn(`size(${type}): int`, size),
      method(`${type}.size(): int`, size),
    ]),
    method('string.contains(string): bool', (text: string, part: string) => {
      chargeSearch(text, part);
      return text.includes(part);
    }),
    method('string.startsWith(string): bool', (text: string, part: string) => text.startsWith(part)),
    method('string.endsWith(string): bool', (text: string, part: string) => text.endsWith(part)),
    method('string.matches(regex): bool', (text: string, pattern: Pattern) => pattern.test(text)),
    fn('matches(string, regex): bool', (text: string, pattern: Pattern) => pattern.test(text)),
  ],
};
