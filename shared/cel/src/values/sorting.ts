import { charge } from '../cost.ts';
import { CelError } from '../errors.ts';
import { compare } from './equality.ts';
import type { Entry } from './maps.ts';
import { typeNameOf, type Value } from './value.ts';

/** The values of the entries, in the order of their keys. The keys must be of one type that has an order. */
export function sortedBy(entries: readonly Entry[]): Value[] {
  const [first] = entries;
  if (first === undefined) return [];
  charge(entries.length);
  const type = typeNameOf(first[0]);
  if (entries.some(([key]) => typeNameOf(key) !== type)) throw new CelError('list elements must have the same type');
  compare(first[0], first[0]);
  return entries.toSorted(([left], [right]) => compare(left, right)).map(([, value]) => value);
}
