import type { Json } from '@reeve/json';

/**
 * Any JSON is a value as it stands. A `number` is an int if it is a safe integer, and otherwise a double; a `bigint` is
 * an int beyond that range. Values are shared and never changed.
 */
export type Value = null | boolean | number | bigint | string | readonly Value[] | StringMap | CelObject;

/** A member whose value is `undefined` is absent. */
export interface StringMap {
  readonly [key: string]: Value | undefined;
}

/** Every value that JSON has no form for. */
export abstract class CelObject {
  abstract readonly typeName: string;

  equals(other: Value): boolean {
    return this === other;
  }

  /** `undefined` if the value has no JSON form. */
  toJson(): Json | undefined {
    return undefined;
  }

  /** Answers `value.name`, with `undefined` for a field that is absent. */
  field(_name: string): Value | undefined {
    return undefined;
  }
}

export function isList(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

/** Whether this is a plain object, which every map with none but string keys is. */
export function isMap(value: Value | undefined): value is StringMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof CelObject);
}

export function typeNameOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'boolean':
      return 'bool';
    case 'bigint':
      return 'int';
    case 'number':
      return Number.isSafeInteger(value) ? 'int' : 'double';
    default:
      if (value === null) return 'null_type';
      if (value instanceof CelObject) return value.typeName;
      return isList(value) ? 'list' : 'map';
  }
}

export class Bytes extends CelObject {
  readonly typeName = 'bytes';
  readonly value: Buffer;

  constructor(value: Uint8Array) {
    super();
    this.value = Buffer.from(value.buffer, value.byteOffset, value.length);
  }

  override equals(other: Value): boolean {
    return other instanceof Bytes && this.value.equals(other.value);
  }

  override toJson(): Json {
    return this.value.toString('base64');
  }
}

/** What `type(x)` returns. */
export class TypeValue extends CelObject {
  readonly typeName = 'type';
  readonly name: string;

  constructor(name: string) {
    super();
    this.name = name;
  }

  override equals(other: Value): boolean {
    return other instanceof TypeValue && other.name === this.name;
  }
}
