import { ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import { functionError } from '../errors.ts';
import { areEqual, compareText, keysOf, valuesOf } from '../values.ts';
import { scalarText } from './conversions.ts';
import { ANY, ARRAY, OBJECT, REFERENCE, STRING, oneOf, unmetered } from './parameters.ts';
import { define, defineVariadic, type Builtins } from './signature.ts';
import { countCodePoints } from './text.ts';

export const COLLECTION_FUNCTIONS: Builtins = {
  length: define([unmetered('string', 'array', 'object')], ([value], evaluation) => {
    if (Array.isArray(value)) return value.length;
    const length = typeof value === 'string' ? countCodePoints(value) : keysOf(value).length;
    if (typeof value === 'string') evaluation.chargeCharacters(length);
    else evaluation.charge(length);
    return length;
  }),
  contains: define([oneOf('array', 'string'), ANY], ([whole, part], evaluation) => {
    if (typeof whole === 'string') return typeof part === 'string' && whole.includes(part);
    return whole.some((item) => areEqual(item, part, evaluation));
  }),
  reverse: define([oneOf('array', 'string')], ([value]) =>
    typeof value === 'string' ? Array.from(value).reverse().join('') : value.toReversed(),
  ),
  keys: define([OBJECT], ([object]) => keysOf(object)),
  values: define([OBJECT], ([object]) => valuesOf(object)),
  map: define([REFERENCE, ARRAY], ([transform, items]) => items.map(transform)),
  not_null: defineVariadic(ANY, 1, (values) => values.find((value) => value !== null) ?? null),
  merge: defineVariadic(OBJECT, 1, (objects) => {
    const merged: JsonObject = {};
    for (const object of objects) for (const key of keysOf(object)) setOwn(merged, key, object[key]);
    return merged;
  }),
  lookup: define([unmetered('object', 'array'), unmetered('string', 'number')], ([collection, key]) =>
    lookup(collection, key),
  ),
  items: define([oneOf('object', 'array'), STRING, STRING], ([collection, keyName, valueName]) => {
    const keys = Array.isArray(collection) ? [...collection.keys()] : keysOf(collection).sort(compareText);
    return keys.map((key) => ({ [keyName]: key, [valueName]: lookup(collection, key) }));
  }),
  object_from_lists: define([ARRAY, ARRAY], ([keys, values]) => {
    const object: JsonObject = {};
    for (const [index, key] of keys.entries()) {
      if (typeof key === 'object') throw functionError('object_from_lists', 'argument #1 is not of type StringArray');
      setOwn(object, scalarText(key), values[index] ?? null);
    }
    return object;
  }),
  label_match: define([OBJECT, unmetered('object')], ([wanted, labels], evaluation) =>
    keysOf(wanted).every((key) => {
      const label = ownValue(labels, key);
      return label !== undefined && areEqual(label, wanted[key] ?? null, evaluation);
    }),
  ),
};

function lookup(collection: JsonObject | Json[], key: string | number): Json {
  if (!Array.isArray(collection)) {
    if (typeof key !== 'string') throw functionError('lookup', 'argument #2 is not of type String');
    return ownValue(collection, key) ?? null;
  }
  if (typeof key !== 'number') throw functionError('lookup', 'argument #2 is not of type Number');
  if (!Number.isInteger(key)) throw functionError('lookup', 'argument #2: expected an integer number');
  return collection[key] ?? null;
}
