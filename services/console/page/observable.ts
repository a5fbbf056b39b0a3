import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside the components that show it. */
export class Observable<T> {
  #value: T;
  readonly #listeners = new Set<(value: T) => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** A hook: the component renders again at each change. */
  use(): T {
    const [, setValue] = useState(this.#value);
    useLayoutEffect(() => {
      this.#listeners.add(setValue);
      return () => void this.#listeners.delete(setValue);
    }, []);
    return this.#value;
  }
}
