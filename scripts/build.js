// Bundles the `reeve` command into dist/. Each service is a chunk of its own, so a process loads only what it runs.
import { readdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { buildPage, PAGE_DIR } from './build-page.js';

const root = path.join(import.meta.dirname, '..');
const { version } = JSON.parse(await readFile(path.join(root, 'package.json'), 'utf8'));

/** Reeve takes only credentials from client-node, whose KubeConfig also imports a third of a bundle for making typed calls. */
const withoutTypedClient = {
  name: 'without-typed-client',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ importer, path }) =>
      /client-node.dist.config\.js$/.test(importer) ? { namespace: 'left-out', path } : undefined,
    );
    onLoad({ namespace: 'left-out', filter: /./ }, () => ({
      contents: 'export let createConfiguration, ServerConfiguration, Headers;',
    }));
  },
};

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { reeve: 'services/cli/src/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  metafile: true,
  plugins: [withoutTypedClient],
  define: { REEVE_VERSION: JSON.stringify(version) },
  // CommonJS dependencies call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});

await buildPage();

// Old chunks go only now, so that a stack that is running from dist/ never finds it empty.
for (const file of await readdir(path.join(root, 'dist'))) {
  if (!(`dist/${file}` in metafile.outputs) && file !== path.basename(PAGE_DIR)) await rm(path.join(root, 'dist', file), { recursive: true });
}
