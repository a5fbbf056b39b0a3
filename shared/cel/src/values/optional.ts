import type { Json } from '@reeve/json';
import { equals } from './equality.ts';
import { convertToJson } from './to-json.ts';
import { CelObject, type Value } from './value.ts';

export class Optional extends CelObject {
  static readonly none = new Optional(undefined);

  readonly typeName = 'optional_type';
  readonly value: Value | undefined;

  private constructor(value: Value | undefined) {
    super();
    this.value = value;
  }

  static of(value: Value | undefined): Optional {
    return value === undefined ? Optional.none : new Optional(value);
  }

  override equals(other: Value): boolean {
    if (!(other instanceof Optional)) return false;
    return this.value === undefined || other.value === undefined ? this === other : equals(this.value, other.value);
  }

  override toJson(): Json | undefined {
    return this.value === undefined ? undefined : convertToJson(this.value);
  }
}
