import { createHash } from 'node:crypto';

/** A number in [0, 1) that depends on `source` alone. */
export function seededDraw(source: readonly unknown[]): number {
  return createHash('sha256').update(JSON.stringify(source)).digest().readUIntBE(0, 6) / 2 ** 48;
}
