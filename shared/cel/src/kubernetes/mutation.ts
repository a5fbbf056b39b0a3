import { fn, type Overload } from '../overload.ts';
import { objectType, type Type } from '../static-type.ts';

const JSON_PATCH = objectType('JSONPatch', { op: 'string', path: 'string', from: 'string', value: 'dyn' });

export const ESCAPE_KEY: Overload = fn('jsonpatch.escapeKey(string): string', (key: string) =>
  key.replaceAll('~', '~0').replaceAll('/', '~1'),
);

/** The literals of mutations: `Object{}`, `Object.spec{}` and so on, and `JSONPatch{}`. */
export function mutationStructs(name: string): Type | undefined {
  if (name === 'JSONPatch') return JSON_PATCH;
  return name === 'Object' || name.startsWith('Object.') ? objectType(name) : undefined;
}
