import { createHash } from 'node:crypto';

const BITS = 2 ** 23;
const BITS_A_KEY = 4;

function bitsOf(key: string): number[] {
  const digest = createHash('sha256').update(key).digest();
  // The digest's first word chooses a request's shard, and so is much alike for all the keys of one worker.
  return Array.from({ length: BITS_A_KEY }, (_, index) => digest.readUInt32BE(4 * (index + 1)) % BITS);
}

/**
 * A set of any number of keys in 1 MiB: a Bloom filter. It never misses a key that was added. With 500,000 in it, it
 * takes about one in 500 others for one of them.
 */
export class KeyFilter {
  readonly #bytes = new Uint8Array(BITS / 8);

  mayHave(key: string): boolean {
    return bitsOf(key).every((bit) => this.#has(bit));
  }

  /** Says whether the key is surely new. */
  add(key: string): boolean {
    const missing = bitsOf(key).filter((bit) => !this.#has(bit));
    for (const bit of missing) this.#bytes[bit >> 3] = (this.#bytes[bit >> 3] ?? 0) | (1 << (bit & 7));
    return missing.length > 0;
  }

  #has(bit: number): boolean {
    return ((this.#bytes[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0;
  }
}
