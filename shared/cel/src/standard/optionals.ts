import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import { isAnyMap, mapKeys } from '../values/maps.ts';
import { isNumeric, numberOf } from '../values/numbers.ts';
import { Optional } from '../values/optional.ts';
import { Duration } from '../values/time.ts';
import { Bytes, isList, type Value } from '../values/value.ts';

export const OPTIONALS: readonly Overload[] = [
  fn('optional.of(T): optional<T>', (value: Value) => Optional.of(value)),
  fn('optional.none(): optional<T>', () => Optional.none),
  fn('optional.ofNonZeroValue(T): optional<T>', (value: Value) => Optional.of(isZero(value) ? undefined : value)),
  fn('optional.unwrap(list<optional<T>>): list<T>', presentValues),
  method('list<optional<T>>.unwrapOpt(): list<T>', presentValues),
  method('list<T>.first(): optional<T>', (list: Value[]) => Optional.of(list[0])),
  method('list<T>.last(): optional<T>', (list: Value[]) => Optional.of(list.at(-1))),
  method('optional<T>.value(): T', ({ value }: Optional) => {
    if (value === undefined) throw new CelError('optional.none() dereference');
    return value;
  }),
];

function presentValues(list: readonly Optional[]): Value[] {
  return list.map(({ value }) => value).filter((value) => value !== undefined);
}

function isZero(value: Value): boolean {
  if (isNumeric(value)) return numberOf(value) === 0;
  if (isList(value)) return value.length === 0;
  if (isAnyMap(value)) return mapKeys(value).length === 0;
  if (value instanceof Bytes) return value.value.length === 0;
  return value instanceof Duration ? value.nanos === 0n : !value;
}
