import { chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { method, type Overload } from '../overload.ts';
import { compare, equals } from '../values/equality.ts';
import { Uint, double, int, numberOf, type Double, type Int } from '../values/numbers.ts';
import { Duration } from '../values/time.ts';
import type { Value } from '../values/value.ts';

type List = readonly Value[];

export const KUBERNETES_LISTS: readonly Overload[] = [
  method('list<dyn>.isSorted(): bool', (list: List) =>
    paid(list).every((item, index) => index === 0 || !(compare(list[index - 1] as Value, item) > 0)),
  ),
  method('list<T>.min(): T', (list: List) => extreme(list, 'min')),
  method('list<T>.max(): T', (list: List) => extreme(list, 'max')),
  method('list<dyn>.indexOf(dyn): int', (list: List, wanted: Value) =>
    paid(list).findIndex((item) => equals(item, wanted)),
  ),
  method('list<dyn>.lastIndexOf(dyn): int', (list: List, wanted: Value) =>
    paid(list).findLastIndex((item) => equals(item, wanted)),
  ),
  method('list<int>.sum(): int', (list: Int[]) => int(total(list.map(BigInt)))),
  method('list<uint>.sum(): uint', (list: Uint[]) => new Uint(total(list.map(({ value }) => value)))),
  method('list<double>.sum(): double', (list: Double[]) => double(list.map(numberOf).reduce((a, b) => a + b, 0))),
  method('list<duration>.sum(): duration', (list: Duration[]) => new Duration(total(list.map(({ nanos }) => nanos)))),
];

function paid(list: List): List {
  chargeLength(list.length);
  return list;
}

function total(amounts: readonly bigint[]): bigint {
  return amounts.reduce((sum, amount) => sum + amount, 0n);
}

function extreme(list: List, which: 'min' | 'max'): Value {
  if (list.length === 0) throw new CelError(`${which} called on empty list`);
  return paid(list).reduce((best, next) => (compare(next, best) * (which === 'max' ? 1 : -1) > 0 ? next : best));
}
