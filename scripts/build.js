// Bundles the `reeve` command into dist/. Each service is a chunk of its own, so a process loads only what it runs.
import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { buildPage, PAGE_DIR } from './build-page.js';
import { advisoryOptions, options, root } from './bundle-options.js';

const bundles = await Promise.all([
  build({ ...options, outdir: 'dist', splitting: true, metafile: true }),
  build({ ...advisoryOptions, outdir: 'dist', metafile: true }),
]);
const outputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.outputs));
await buildPage();

// Old chunks go only now, so that a stack that is running from dist/ never finds it empty.
for (const file of await readdir(path.join(root, 'dist'))) {
  if (!outputs.includes(`dist/${file}`) && file !== path.basename(PAGE_DIR))
    await rm(path.join(root, 'dist', file), { recursive: true });
}
