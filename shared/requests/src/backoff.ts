import type { Failure } from './request.ts';

export const MAX_RETRIES = 15;
export const PARKED_RETRY_MS = 5 * 60_000;
const BASE_DELAY_MS = 5;
const JITTER = 0.2;
const MAX_MESSAGE_LENGTH = 2_000;

/** The pause after the given number of failures: 5 ms after the first, and twice as long after each one more. */
export function backoffMs(failures: number): number {
  return BASE_DELAY_MS * 2 ** (failures - 1);
}

/** Why a run failed. A terminal fault will not pass by itself, so the request is parked at once. */
export class RunError extends Error {
  readonly terminal: boolean;
  /** When to try again, in milliseconds since the epoch, for a fault that knows. */
  readonly retryAt: number | undefined;

  constructor(message: string, options: { terminal?: boolean; retryAt?: number; cause?: unknown } = {}) {
    super(message, options);
    this.terminal = options.terminal ?? false;
    this.retryAt = options.retryAt;
  }
}

/** `random` is in [0, 1). Jitter keeps requests that failed together from retrying together. */
export function nextFailure(previous: Failure | undefined, error: unknown, now: number, random: number): Failure {
  const attempts = (previous?.attempts ?? 0) + 1;
  const parked = attempts > MAX_RETRIES || (error instanceof RunError && error.terminal);
  const delayMs = (parked ? PARKED_RETRY_MS : backoffMs(attempts)) * (1 - JITTER * random);
  const message = (error instanceof Error ? error.message : String(error)).slice(0, MAX_MESSAGE_LENGTH);
  const dueAt = (error instanceof RunError ? error.retryAt : undefined) ?? now + Math.ceil(delayMs);
  return { attempts, parked, message, dueAt, since: previous?.since ?? now };
}
