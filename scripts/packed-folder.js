// Takes the place of shared/runtime's packaged-folder.ts in the single file, which holds the folders' content.
/* global PACKED_FOLDERS */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** Unpacks the folder into a temporary one, which goes when the process ends. */
export function packagedFolder(relative) {
  const folder = mkdtempSync(path.join(tmpdir(), 'reeve-files-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of PACKED_FOLDERS[relative]) {
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content, 'base64');
  }
  return folder;
}
