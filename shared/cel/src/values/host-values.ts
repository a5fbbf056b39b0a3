import { CelError } from '../errors.ts';
import { CelObject, type Value } from './value.ts';

/** A value that only the functions declared for its type can look into. Two are equal if their payloads are one. */
export class Opaque<Payload> extends CelObject {
  readonly typeName: string;
  readonly value: Payload;

  constructor(typeName: string, value: Payload) {
    super();
    this.typeName = typeName;
    this.value = value;
  }

  override equals(other: Value): boolean {
    return other instanceof Opaque && other.typeName === this.typeName && other.value === this.value;
  }
}

/**
 * An object whose fields are computed when first read. A value or a `CelError` is remembered; after any other
 * exception, such as a lookup that has to wait, the next read tries again.
 */
export class LazyFields extends CelObject {
  readonly typeName: string;
  readonly #load: (name: string) => Value | undefined;
  readonly #loaded = new Map<string, Value | CelError>();
  readonly #loading: string[] = [];

  constructor(typeName: string, load: (name: string) => Value | undefined) {
    super();
    this.typeName = typeName;
    this.#load = load;
  }

  override field(name: string): Value | undefined {
    const known = this.#loaded.get(name);
    if (known instanceof CelError) throw known;
    if (known !== undefined) return known;
    if (this.#loading.includes(name)) throw new CelError(`${this.typeName}.${name} depends on itself`);
    this.#loading.push(name);
    try {
      const value = this.#load(name);
      if (value !== undefined) this.#loaded.set(name, value);
      return value;
    } catch (error) {
      if (error instanceof CelError) this.#loaded.set(name, error);
      throw error;
    } finally {
      this.#loading.pop();
    }
  }
}
