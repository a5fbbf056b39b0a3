import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { loadSecrets } from './secrets.ts';
import { openStateDir } from './state-dir.ts';

let root;
beforeEach(() => {
  root = fs.mkdtempSync(path.join(os.tmpdir(), 'reeve state '));
  fs.chmodSync(root, 0o755);
});
afterEach(() => fs.rmSync(root, { recursive: true }));

const modeOf = (file) => fs.statSync(file).mode & 0o777;

test('of several stacks that start together, one gets the folder', async () => {
  const results = await Promise.allSettled([1, 2, 3].map(() => openStateDir(root)));
  const [winner, ...otherWinners] = results.filter(({ status }) => status === 'fulfilled');

  expect(otherWinners).toEqual([]);
  expect(results.find(({ reason }) => reason).reason.message).toContain(`in use by another stack (pid ${process.pid})`);
  await winner.value.close();
  await (await openStateDir(root)).close();
});

test('a suspended holder keeps the folder, and a killed one loses it with its stack file', async () => {
  const script = `
    import { writeFileSync } from 'node:fs';
    import { openStateDir } from ${JSON.stringify(new URL('state-dir.ts', import.meta.url).href)};
    writeFileSync((await openStateDir(process.argv[1])).stackFile, '{}');
    console.log('open');
    process.stdin.resume();`;
  const holder = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, root]);
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');

  holder.kill('SIGSTOP');
  await expect(openStateDir(root)).rejects.toThrow(`pid ${holder.pid}`);
  expect(fs.existsSync(path.join(root, 'stack.json'))).toBe(true);

  holder.kill('SIGKILL');
  await once(holder, 'exit');
  const state = await openStateDir(root);
  expect(fs.existsSync(state.stackFile)).toBe(false);
  await state.close();
}, 30_000);

test('a stale claim whose pid now belongs to another program does not block', async () => {
  const lock = path.join(root, 'reeve-data/lock');
  const first = await openStateDir(root);
  const [claim] = fs.readdirSync(lock);
  await first.close();
  fs.writeFileSync(path.join(lock, claim), '');

  await (await openStateDir(root)).close();
  expect(fs.readdirSync(lock)).toEqual([]);
});

test('an empty folder is made private', async () => {
  await (await openStateDir(root)).close();
  expect(modeOf(root)).toBe(0o700);
});

test("a folder with someone's files keeps them and its mode", async () => {
  fs.writeFileSync(path.join(root, 'notes.txt'), 'mine');
  const state = await openStateDir(root);
  await state.close();

  expect(fs.readFileSync(path.join(root, 'notes.txt'), 'utf8')).toBe('mine');
  expect([root, state.data, state.logs].map(modeOf)).toEqual([0o755, 0o700, 0o700]);
});

test.each(['kubeconfig', 'stack.json'])("someone else's %s is never replaced", async (name) => {
  fs.writeFileSync(path.join(root, name), 'mine');
  await expect(openStateDir(root)).rejects.toThrow(`holds a ${name} that Reeve did not write`);
  expect(fs.readdirSync(root)).toEqual([name]);
});

test('a file is refused as a state folder', async () => {
  fs.writeFileSync(path.join(root, 'file'), '');
  await expect(openStateDir(path.join(root, 'file'))).rejects.toThrow(/Cannot use .*file as a state folder/);
});

test('secrets last from one start to the next, and a new user gets a password of its own', async () => {
  const first = await loadSecrets(root, ['worker']);
  const second = await loadSecrets(root, ['worker', 'viewer']);

  expect(second).toEqual({ ...first, natsUsers: [...first.natsUsers, expect.objectContaining({ user: 'viewer' })] });
  expect(second.natsUsers[1].password).not.toBe(second.natsUsers[0].password);
  expect(modeOf(path.join(root, 'secrets.json'))).toBe(0o600);
}, 30_000);
