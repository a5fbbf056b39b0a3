import { createHash } from 'node:crypto';

/** A sequence of choices that its name fixes. Each actor has its own, so that timing does not change who draws what. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(name: string) {
    this.#name = name;
  }

  between(least: number, most: number): number {
    const digest = createHash('sha256').update(`${this.#name}/${this.#throws++}`).digest();
    return least + (digest.readUInt32BE() / 2 ** 32) * (most - least);
  }

  chance(share: number): boolean {
    return this.between(0, 1) < share;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.between(0, choices.length))]!;
  }

  /** A key, as often as its weight says. */
  weighted<K extends string>(weights: Record<K, number>): K {
    return this.pick(Object.entries<number>(weights).flatMap(([key, weight]) => Array<K>(weight).fill(key as K)));
  }
}
