import { ARITHMETIC_FUNCTIONS } from './arithmetic.ts';
import { COLLECTION_FUNCTIONS } from './collections.ts';
import { CONVERSION_FUNCTIONS } from './conversions.ts';
import { ORDERING_FUNCTIONS } from './ordering.ts';
import type { Builtin } from './signature.ts';
import { TEXT_FUNCTIONS } from './text.ts';

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries({
    ...ARITHMETIC_FUNCTIONS,
    ...COLLECTION_FUNCTIONS,
    ...CONVERSION_FUNCTIONS,
    ...ORDERING_FUNCTIONS,
    ...TEXT_FUNCTIONS,
  }),
);
