import { ownValue, setOwn } from '@reeve/json';
import { chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { exactly, isDouble, isNumeric } from './numbers.ts';
import { CelObject, isMap, typeNameOf, type StringMap, type Value } from './value.ts';

export type Entry = readonly [key: Value, value: Value];
export type AnyMap = StringMap | MixedMap;

/** A map in which some key is a number or a bool. */
export class MixedMap extends CelObject {
  readonly typeName = 'map';
  readonly entries = new Map<unknown, Entry>();

  override field(name: string): Value | undefined {
    return this.entries.get(name)?.[1];
  }
}

export function isAnyMap(value: Value): value is AnyMap {
  return isMap(value) || value instanceof MixedMap;
}

/** Of two entries with one key, the later counts. */
export function mapOf(entries: readonly Entry[]): AnyMap {
  if (entries.every(([key]) => typeof key === 'string')) {
    const map: Record<string, Value> = {};
    for (const [key, value] of entries) setOwn(map, key as string, value);
    return map;
  }
  const map = new MixedMap();
  for (const entry of entries) {
    const [key] = entry;
    if (isNumeric(key) ? isDouble(key) : typeof key !== 'string' && typeof key !== 'boolean') {
      throw new CelError(`unsupported key type: ${typeNameOf(key)}`);
    }
    map.entries.set(identityOf(key), entry);
  }
  return map;
}

export function mapGet(map: AnyMap, key: Value): Value | undefined {
  if (map instanceof MixedMap) return map.entries.get(identityOf(key))?.[1];
  return typeof key === 'string' ? ownValue(map, key) : undefined;
}

export function mapKeys(map: AnyMap): Value[] {
  const keys =
    map instanceof MixedMap
      ? Array.from(map.entries.values(), ([key]) => key)
      : Object.keys(map).filter((key) => map[key] !== undefined);
  chargeLength(keys.length);
  return keys;
}

export function mapEntries(map: AnyMap): Entry[] {
  return mapKeys(map).map((key) => [key, mapGet(map, key) as Value]);
}

/** `1`, `1u` and `1.0` are one key. */
export function identityOf(key: Value): unknown {
  if (!isNumeric(key)) return key;
  const number = exactly(key);
  return Number.isInteger(number) ? BigInt(number) : number;
}
