import { setOwn, type Json, type JsonObject } from '@reeve/json';
import { charge, chargeLength, metered } from '../cost.ts';
import { CelError } from '../errors.ts';
import { COST_LIMIT } from '../limits.ts';
import { formatDouble, integerToJson } from './numbers.ts';
import { CelObject, isList, typeNameOf, type Value } from './value.ts';

/** A copy that shares nothing with the value. Throws a `CelError` if some part has no JSON form. */
export function toJson(value: Value): Json {
  // A list that holds another twice, and so on, is cheap to build and exponential to write out.
  return metered(COST_LIMIT, convertToJson, value);
}

/** `toJson` at the expense of the running evaluation. */
export function convertToJson(value: Value): Json {
  if (typeof value === 'bigint') return integerToJson(value);
  if (typeof value === 'number' && !Number.isFinite(value)) throw unconvertible(formatDouble(value));
  if (typeof value === 'string') chargeLength(value.length);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof CelObject) {
    const json = value.toJson();
    if (json !== undefined) return json;
    throw unconvertible(value.typeName === 'map' ? 'a map with keys that are not strings' : typeNameOf(value));
  }
  if (isList(value)) {
    charge(value.length);
    return value.map(convertToJson);
  }
  const object: JsonObject = {};
  for (const [key, member] of Object.entries(value)) {
    charge(1);
    if (member !== undefined) setOwn(object, key, convertToJson(member));
  }
  return object;
}

function unconvertible(what: string): CelError {
  return new CelError(`cannot convert ${what} to JSON`);
}
