import { closeSync, openSync, readSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Json } from '@reeve/json';
import { parseYamlDocuments, YamlError } from '@reeve/yaml';
import { InputError } from '../input-error.ts';

export const MAX_FILE_MIB = 64;
export const STANDARD_INPUT = '-';

const scratch = Buffer.allocUnsafe(64 * 1024);

export const nameOfFile = (file: string): string => (file === STANDARD_INPUT ? 'standard input' : file);

export const isUrl = (file: string): boolean => /^https?:\/\//.test(file);

/** Turns a failure of the file system into an `InputError` that names the file. */
export function accessing<T>(file: string, access: () => T): T {
  if (isUrl(file)) {
    throw new InputError(`${file}: URLs and git repositories are not supported: download or clone it first`);
  }
  try {
    return access();
  } catch (error) {
    const [, reason] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
    if (reason === undefined) throw error;
    throw new InputError(`${nameOfFile(file)}: ${reason}`, { cause: error });
  }
}

/** A pipe has no size to ask for, so the limit is checked while reading. */
function readBytes(file: string): Buffer {
  const descriptor = file === STANDARD_INPUT ? 0 : openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let size = 0, count; (count = readSync(descriptor, scratch)) > 0;) {
      size += count;
      if (size > MAX_FILE_MIB * 2 ** 20) throw new InputError(`${nameOfFile(file)}: larger than ${MAX_FILE_MIB} MiB`);
      chunks.push(Buffer.from(scratch.subarray(0, count)));
    }
    return Buffer.concat(chunks);
  } finally {
    if (file !== STANDARD_INPUT) closeSync(descriptor);
  }
}

/** UTF-8, or UTF-16 with a byte order mark. `-` is standard input. */
export function readText(file: string): string {
  return legacyHookDecode(
    accessing(file, () => readBytes(file)),
    'utf-8',
  );
}

/** The YAML or JSON documents of a file, but for the empty ones. */
export function readDocuments(file: string): Json[] {
  try {
    return parseYamlDocuments(readText(file));
  } catch (error) {
    if (error instanceof YamlError) throw new InputError(`${nameOfFile(file)}: ${error.message}`, { cause: error });
    throw error;
  }
}

export function readDocument(file: string): Json {
  const [document = null, ...others] = readDocuments(file);
  if (others.length > 0) throw new InputError(`${nameOfFile(file)}: expected one document, found ${others.length + 1}`);
  return document;
}
