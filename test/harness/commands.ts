import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ensurePrograms } from '@reeve/local-stack';
import { REEVE } from './stack.ts';

export interface Ran {
  code: number | string | null | undefined;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  input?: string;
  cwd?: string;
  timeout?: number;
}

/** Resolves whatever the exit code. */
export function run(file: string, args: string[], options: RunOptions = {}) {
  return new Promise<Ran>((resolve) => {
    const env = { ...process.env, ...options.env };
    const { cwd, timeout = 90_000 } = options;
    const child = execFile(file, args, { env, cwd, timeout, maxBuffer: Infinity }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
    child.stdin!.on('error', () => undefined).end(options.input);
  });
}

export function reeve(kubeconfig: string, ...args: string[]): Promise<Ran> {
  return run(process.execPath, [REEVE, ...args], { env: { KUBECONFIG: kubeconfig } });
}

export const programs = () =>
  ensurePrograms(['nats', 'promtool'], { env: process.env, onProgress: (line) => console.log(line) });

/** A kubeconfig beside `original`, for the same cluster, with other credentials. */
export async function kubeconfigAs(original: string, name: string, user: object): Promise<string> {
  const config = JSON.parse(await readFile(original, 'utf8'));
  config.users[0].user = user;
  const file = path.join(path.dirname(original), `${name}.kubeconfig`);
  await writeFile(file, JSON.stringify(config));
  return file;
}
