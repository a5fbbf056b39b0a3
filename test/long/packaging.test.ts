import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../harness/stack.ts';
import { until } from '../harness/until.ts';

const INSTALL_MS = 600_000;

/** npm's own variables would make a nested npm act on this project. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name)),
);
const run = (cwd, command, ...args) => promisify(execFile)(command, args, { cwd, env });

async function emptyFolder() {
  const folder = await mkdtemp(path.join(tmpdir(), 'reeve-install-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

async function expectToRunTheExamples(cwd, command, args) {
  const child = spawn(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => child.kill());
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  await until('the stack', () => output.includes('Reeve is ready') || child.exitCode !== null, INSTALL_MS);
  expect(output).toMatch(/created NetworkPolicy demo-\w+\/default-deny/);
  child.kill();
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(await readdir(path.join(cwd, '.reeve'))).not.toContain('stack.json');
}

test('the packed package runs in an empty folder', { timeout: INSTALL_MS }, async () => {
  const folder = await emptyFolder();
  await run(ROOT, 'npm', 'pack', '--pack-destination', folder);
  const [tarball] = await readdir(folder);
  await run(folder, 'npm', 'install', '--prefix', folder, `./${tarball}`);
  await expectToRunTheExamples(folder, path.join(folder, 'node_modules/.bin/reeve'), ['dev']);
});

test('a global install from a git URL runs', { timeout: INSTALL_MS }, async () => {
  const folder = await emptyFolder();
  await mkdir(path.join(folder, 'lib'));
  await run(folder, 'npm', 'install', '--global', '--install-links', '--prefix', folder, `git+${pathToFileURL(ROOT)}`);
  await expectToRunTheExamples(folder, path.join(folder, 'bin/reeve'), ['dev']);
});

test('npm start runs alone on a fresh clone', { timeout: INSTALL_MS }, async () => {
  const folder = await emptyFolder();
  await run(folder, 'git', 'clone', ROOT, '.');
  await expectToRunTheExamples(folder, 'npm', ['start']);
});
