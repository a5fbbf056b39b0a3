import { renameSync, writeFileSync } from 'node:fs';

/**
 * Replaces a file atomically with one that only its owner can read, and returns its path. It is synchronous so that
 * two writes, or a write and a removal, cannot overtake each other.
 */
export function writePrivateFile(file: string, content: string): string {
  const draft = `${file}.reeve-draft`;
  writeFileSync(draft, content, { mode: 0o600 });
  renameSync(draft, file);
  return file;
}

export function writePrivateJson(file: string, value: unknown): string {
  return writePrivateFile(file, `${JSON.stringify(value, null, 2)}\n`);
}
