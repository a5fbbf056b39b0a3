const LONGEST_DELAY_MS = 300_000;

/** One second after the first failure, and four times as long after each further one. */
export const retryDelayMs = (failures: number): number => Math.min(1_000 * 4 ** (failures - 1), LONGEST_DELAY_MS);
