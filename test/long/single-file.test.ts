import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { readStackFile } from '@reeve/local-stack';
import { expect, onTestFinished, test } from 'vitest';
import { run } from '../harness/chart/helm.ts';
import { ROOT } from '../harness/stack.ts';
import { until } from '../harness/until.ts';

test('the CLI as one file matches its checksum, and runs the examples and the console with nothing beside it', async () => {
  const folder = await mkdtemp(path.join(tmpdir(), 'reeve-single-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  await run(process.execPath, [path.join(ROOT, 'scripts/build-single.js'), folder]);
  expect(await readdir(folder)).toEqual(['reeve.mjs', 'reeve.mjs.sha256']);
  const file = path.join(folder, 'reeve.mjs');
  const checksum = createHash('sha256')
    .update(await readFile(file))
    .digest('hex');
  expect(await readFile(`${file}.sha256`, 'utf8')).toBe(`${checksum}  reeve.mjs\n`);

  const dev = spawn(process.execPath, [file, 'dev', '--workers', '1'], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(dev, 'close');
  onTestFinished(async () => void (dev.kill(), await closed));
  let output = '';
  dev.stdout.on('data', (chunk) => (output += chunk));
  await until('the stack', () => output.includes('Reeve is ready') || dev.exitCode !== null, 150_000);
  expect(output).toMatch(/created NetworkPolicy demo-\w+\/default-deny/);

  const { console: url } = await readStackFile(path.join(folder, '.reeve/stack.json'));
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
  const answer = await fetch(new URL(script, url));
  expect([answer.status, answer.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
});
