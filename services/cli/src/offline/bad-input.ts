import { InputError } from '@reeve/offline';
import { printable } from '../printable.ts';

export const BAD_INPUT = 2;

export function warn(message: string): void {
  console.error(`warning: ${printable(message)}`);
}

/** Runs `task` for its exit code. Bad input is printed, and has a code of its own. */
export async function orBadInput(task: () => number | Promise<number>): Promise<number> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const line of error.message.split('\n')) console.error(`reeve: ${printable(line)}`);
    return BAD_INPUT;
  }
}
