import { messageOf } from '@reeve/runtime';
import * as z from 'zod';

/**
 * A definite no: the registry has no such thing or will not show it, or what it gave is wrong. That counts against the
 * image. Every other error means that nothing is known, and follows the policy's `failurePolicy`.
 */
export class Refusal extends Error {
  override name = 'Refusal';
}

/** For `catch`: gives a refusal as a value, and throws any other error on. */
export function asValue(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}

/** Runs code that does no I/O on outside data, so whatever it throws is the data's fault. */
export function reading<T>(failure: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    const [issue] = cause instanceof z.ZodError ? cause.issues : [];
    throw new Refusal(`${failure}: ${issue ? `${issue.path.join('.')}: ${issue.message}` : messageOf(cause)}`, {
      cause,
    });
  }
}

/** The parser's own message is left out, since it quotes the text. */
export function parseJson<T>(what: string, schema: z.ZodType<T>, content: Buffer | string): T {
  let value: unknown;
  try {
    value = JSON.parse(content.toString());
  } catch (cause) {
    throw new Refusal(`${what} is not JSON`, { cause });
  }
  return reading(`${what} is malformed`, () => schema.parse(value));
}

const MAX_REASONS = 5;

/** What `check` gives for each item that it does not refuse, and the distinct reasons why it refused the others. */
export function sift<T, U>(items: readonly (T | Refusal)[], check: (item: T) => U): { passed: U[]; reasons: string } {
  const passed: U[] = [];
  const reasons = new Set<string>();
  for (const item of items) {
    try {
      if (item instanceof Refusal) throw item;
      passed.push(reading('malformed signature', () => check(item)));
    } catch (error) {
      reasons.add(asValue(error).message);
    }
  }
  return { passed, reasons: [...reasons].slice(0, MAX_REASONS).join('; ') };
}
