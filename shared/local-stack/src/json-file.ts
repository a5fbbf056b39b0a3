import { readFile } from 'node:fs/promises';
import * as z from 'zod';

/** Reads and validates a file. `kind` completes "FILE is not ...". An unreadable file gives the system's error. */
export async function readJsonFile<T>(file: string, schema: z.ZodType<T>, kind: string): Promise<T> {
  const text = await readFile(file, 'utf8');
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    // JSON.parse quotes the text around a fault, and these files hold secrets.
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : 'It is not valid JSON.';
    throw new Error(`${file} is not ${kind}.\n${problem}`, { cause: error });
  }
}
