import type { Json } from '@reeve/json';
import { functionError } from '../errors.ts';
import type { Evaluation } from '../evaluation.ts';
import { compareText, typeName } from '../values.ts';
import { ARRAY, REFERENCE, oneOf } from './parameters.ts';
import { define, type Builtin, type Builtins } from './signature.ts';

interface Keyed {
  key: Json;
  item: Json;
}

type Order = (left: Keyed, right: Keyed) => number;
type Arrange = (entries: Keyed[], order: Order) => Json;

const sorted: Arrange = (entries, order) => entries.sort(order).map(({ item }) => item);
const least: Arrange = (entries, order) =>
  entries.length === 0 ? null : entries.reduce((best, entry) => (order(entry, best) < 0 ? entry : best)).item;
const greatest: Arrange = (entries, order) => least(entries, (left, right) => order(right, left));

export const ORDERING_FUNCTIONS: Builtins = {
  sort: byValue('sort', sorted),
  min: byValue('min', least),
  max: byValue('max', greatest),
  sort_by: byKey('sort_by', sorted),
  min_by: byKey('min_by', least),
  max_by: byKey('max_by', greatest),
};

function byValue(name: string, arrange: Arrange): Builtin {
  return define([oneOf('array[number]', 'array[string]')], ([items], evaluation) =>
    arrange(
      items.map((item) => ({ key: item, item })),
      orderFor(name, evaluation),
    ),
  );
}

/** As in Kyverno, a lone element's key is never computed, so it may be absent. */
function byKey(name: string, arrange: Arrange): Builtin {
  return define([ARRAY, REFERENCE], ([items, keyOf], evaluation) =>
    arrange(
      items.map((item) => ({ key: items.length > 1 ? keyOf(item) : null, item })),
      orderFor(name, evaluation),
    ),
  );
}

function orderFor(name: string, evaluation: Evaluation): Order {
  return ({ key: left }, { key: right }) => {
    evaluation.charge(1);
    if (typeof left === 'number' && typeof right === 'number') return left - right;
    if (typeof left !== 'string' || typeof right !== 'string') {
      throw functionError(
        name,
        `keys must be all numbers or all strings, not ${typeName(right)} and ${typeName(left)}`,
      );
    }
    evaluation.chargeCharacters(Math.min(left.length, right.length));
    return compareText(left, right);
  };
}
