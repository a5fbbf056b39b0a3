// Bundles the `reeve` command, with the files that it reads, into FOLDER/reeve.mjs, and writes that file's checksum.
// FOLDER is the argument, or release/. It takes the console's page from dist/.
import { createHash } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { options, root } from './bundle-options.js';

/** Every argument of `packagedFolder`. */
const FOLDERS = ['../examples', 'console'];

async function pack(folder) {
  const base = path.join(root, 'dist', folder);
  const entries = await readdir(base, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => path.join(parentPath, name));
  return Promise.all(files.sort().map(async (file) => [path.relative(base, file), await readFile(file, 'base64')]));
}

const packed = Object.fromEntries(await Promise.all(FOLDERS.map(async (folder) => [folder, await pack(folder)])));
const withPackedFolders = {
  name: 'with-packed-folders',
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/packaged-folder\.ts$/ }, () => ({ path: path.join(root, 'scripts/packed-folder.js') })),
};

const outfile = path.resolve(process.argv[2] ?? path.join(root, 'release'), 'reeve.mjs');
await build({
  ...options,
  outfile,
  plugins: [...options.plugins, withPackedFolders],
  define: { ...options.define, PACKED_FOLDERS: JSON.stringify(packed) },
});
const checksum = createHash('sha256')
  .update(await readFile(outfile))
  .digest('hex');
await writeFile(`${outfile}.sha256`, `${checksum}  reeve.mjs\n`);
