import { charge, chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import { includes } from '../values/equality.ts';
import type { Int } from '../values/numbers.ts';
import { sortedBy } from '../values/sorting.ts';
import { isList, type Value } from '../values/value.ts';

type List = readonly Value[];

export const LISTS: readonly Overload[] = [
  method('list<T>.slice(int, int): list<T>', slice),
  method('list<dyn>.flatten(): list<dyn>', flatten),
  method('list<dyn>.flatten(int): list<dyn>', flatten),
  method('list<T>.sort(): list<T>', (list: List) => sortedBy(list.map((item) => [item, item]))),
  method('list<T>.reverse(): list<T>', (list: List) => list.toReversed()),
  method('list<T>.distinct(): list<T>', distinct),
  fn('lists.range(int): list<int>', (size: Int) => {
    const length = Math.max(0, Number(size));
    charge(length);
    return Array.from({ length }, (_, index) => index);
  }),
  fn('sets.contains(list<dyn>, list<dyn>): bool', containsAll),
  fn('sets.equivalent(list<dyn>, list<dyn>): bool', (a: List, b: List) => containsAll(a, b) && containsAll(b, a)),
  fn('sets.intersects(list<dyn>, list<dyn>): bool', (a: List, b: List) => a.some((item) => includes(b, item))),
];

function containsAll(list: List, wanted: List): boolean {
  return wanted.every((item) => includes(list, item));
}

function slice(list: List, start: Int, end: Int): List {
  const refusal = (reason: string): CelError => new CelError(`cannot slice(${start}, ${end}), ${reason}`);
  if (start < 0 || end < 0) throw refusal('negative indexes not supported');
  if (start > end) throw refusal('start index must be less than or equal to end index');
  if (end > list.length) throw refusal(`list is length ${list.length}`);
  return list.slice(Number(start), Number(end));
}

function flatten(list: List, levels: Int = 1): List {
  if (levels < 0) throw new CelError('level must be non-negative');
  chargeLength(list.length);
  return levels === 0 ? list : list.flatMap((item) => (isList(item) ? flatten(item, Number(levels) - 1) : [item]));
}

function distinct(list: List): List {
  const kept: Value[] = [];
  for (const item of list) if (!includes(kept, item)) kept.push(item);
  return kept;
}
