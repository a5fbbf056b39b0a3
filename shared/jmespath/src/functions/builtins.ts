import { ADDRESS_FUNCTIONS } from './addresses.ts';
import { ARITHMETIC_FUNCTIONS } from './arithmetic.ts';
import { COLLECTION_FUNCTIONS } from './collections.ts';
import { CONVERSION_FUNCTIONS } from './conversions.ts';
import { ENCODING_FUNCTIONS } from './encodings.ts';
import { ORDERING_FUNCTIONS } from './ordering.ts';
import { PATTERN_FUNCTIONS } from './patterns.ts';
import { RANDOM_FUNCTIONS } from './random.ts';
import type { Builtin } from './signature.ts';
import { TEXT_FUNCTIONS } from './text.ts';
import { TIME_FUNCTIONS } from './time.ts';
import { VERSION_FUNCTIONS } from './versions.ts';
import { X509_FUNCTIONS } from './x509.ts';

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries({
    ...ADDRESS_FUNCTIONS,
    ...ARITHMETIC_FUNCTIONS,
    ...COLLECTION_FUNCTIONS,
    ...CONVERSION_FUNCTIONS,
    ...ENCODING_FUNCTIONS,
    ...ORDERING_FUNCTIONS,
    ...PATTERN_FUNCTIONS,
    ...RANDOM_FUNCTIONS,
    ...TEXT_FUNCTIONS,
    ...TIME_FUNCTIONS,
    ...VERSION_FUNCTIONS,
    ...X509_FUNCTIONS,
  }),
);

/** Each function's name, and the types that it takes. */
export function functionSignatures(): Map<string, string> {
  return new Map([...BUILTINS].map(([name, { takes = '' }]) => [name, `${name}(${takes})`]));
}
