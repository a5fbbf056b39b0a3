import { readdirSync, statSync, type Dirent } from 'node:fs';
import path from 'node:path';
import { accessing, STANDARD_INPUT } from './read.ts';

const MANIFEST = /\.(ya?ml|json)$/;

/** In the order of their names. Links to folders are not followed, so the walk always ends. */
function walk(folder: string, enters: (entry: Dirent) => boolean): string[] {
  return accessing(folder, () => readdirSync(folder, { withFileTypes: true }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const child = path.join(folder, entry.name);
      if (!entry.isDirectory()) return [child];
      return enters(entry) ? walk(child, enters) : [];
    });
}

function isFolder(place: string): boolean {
  return place !== STANDARD_INPUT && accessing(place, () => statSync(place)).isDirectory();
}

/** The file itself, or the YAML and JSON files of a folder, but for hidden ones. */
export function manifestsAt(place: string, { recursive }: { recursive: boolean }): string[] {
  if (!isFolder(place)) return [place];
  return walk(place, ({ name }) => recursive && !name.startsWith('.')).filter(
    (file) => MANIFEST.test(file) && !path.basename(file).startsWith('.'),
  );
}

/** The file itself, or every file of that name below a folder. Hidden folders count: tests live in `.kyverno-test`. */
export function filesNamed(name: string, place: string): string[] {
  if (!isFolder(place)) return [place];
  return walk(place, (entry) => entry.name !== '.git').filter((file) => path.basename(file) === name);
}
