// Makes a fresh clone runnable: installs if node_modules is missing or older than the lock file, then builds.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import path from 'node:path';

const root = path.join(import.meta.dirname, '..');
const modifiedAt = (file) => statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes the lock file just after node_modules' own copy of it.
const SAME_INSTALL_MS = 5_000;

if (modifiedAt('node_modules/.package-lock.json') + SAME_INSTALL_MS < modifiedAt('package-lock.json')) {
  console.error('Installing dependencies');
  // With scripts on, `prepare` would call this file again. A global install from git must not make this one global.
  execSync('npm ci --include=dev --ignore-scripts --global=false --install-links=false --dry-run=false', {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.js');
