// Builds the console's page into dist/console, with the machines' charts laid out, unless it is up to date.
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';

const root = path.join(import.meta.dirname, '..');
export const PAGE_DIR = path.join(root, 'dist/console');

const FOLDERS = ['services/console/page', 'services/console/src/layout', 'machines/src'];
const FILES = ['services/console/src/protocol.ts', 'scripts/build-page.js', 'package-lock.json'];

async function isUpToDate() {
  const listings = FOLDERS.map(async (folder) =>
    (await readdir(path.join(root, folder), { recursive: true })).map((file) => path.join(folder, file)),
  );
  const sources = [...FOLDERS, ...FILES, ...(await Promise.all(listings)).flat()];
  const changes = await Promise.all(sources.map(async (file) => (await stat(path.join(root, file))).ctimeMs));
  const built = await stat(path.join(PAGE_DIR, 'index.html')).catch(() => undefined);
  return built !== undefined && built.mtimeMs > Math.max(...changes);
}

export async function buildPage() {
  if (await isUpToDate()) return;
  const [{ build }, { tsImport }] = await Promise.all([import('vite'), import('tsx/esm/api')]);
  const { drawMachines } = await tsImport('../services/console/src/layout/drawings.ts', import.meta.url);
  await build({
    configFile: false,
    root: path.join(root, 'services/console/page'),
    base: './',
    logLevel: 'warn',
    define: { DRAWINGS: JSON.stringify(await drawMachines()) },
    // The content security policy allows no data: URLs.
    build: {
      outDir: PAGE_DIR,
      emptyOutDir: true,
      rolldownOptions: { checks: { bundlerTimings: false } },
      assetsInlineLimit: 0,
      modulePreload: false,
    },
  });
}
