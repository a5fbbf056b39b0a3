import { fileURLToPath } from 'node:url';

/**
 * The path of a folder that ships with the program, given relative to its bundles. The single-file build replaces
 * this module, and must list the folder.
 */
export function packagedFolder(relative: string): string {
  return fileURLToPath(new URL(relative, import.meta.url));
}
