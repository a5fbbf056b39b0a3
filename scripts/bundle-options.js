// What the bundles in dist/ and the single file have in common.
import { readFile } from 'node:fs/promises';
import path from 'node:path';

export const root = path.join(import.meta.dirname, '..');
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

export const options = {
  absWorkingDir: root,
  entryPoints: { reeve: 'services/cli/src/main.ts' },
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  plugins: [withoutTypedClient],
  define: { REEVE_VERSION: JSON.stringify(version) },
  // CommonJS dependencies call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

/** A library's entry point names all of its modules. None does anything by being loaded, so an unused one can be left out. */
const onlyUsedModules = {
  name: 'only-used-modules',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\.ts$/ }, ({ resolveDir, path: file }) => ({
      path: path.join(resolveDir, file),
      sideEffects: false,
    }));
  },
};

/** The advisory webhook, as one file that holds nothing else. */
export const advisoryOptions = {
  ...options,
  entryPoints: { advisory: 'services/advisory/src/main.ts' },
  plugins: [...options.plugins, onlyUsedModules],
};
