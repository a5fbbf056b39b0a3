import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import path from 'node:path';
import type { Installation } from '@reeve/access';
import { ensurePrograms } from '@reeve/local-stack';

/** The password goes in a variable, since other users of the machine can read a command line. */
async function environmentFor(installation: Installation): Promise<NodeJS.ProcessEnv> {
  const { url, user, password, ca } = await installation.natsAccess('reader');
  // The user's own token, credentials or context belong to another server.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('NATS_'));
  const env = { ...Object.fromEntries(inherited), NATS_URL: url, NATS_USER: user, NATS_PASSWORD: password };
  if (!ca) return env;
  const folder = await mkdtemp(path.join(tmpdir(), 'reeve-nats-'));
  installation.lifetime.onEnd(() => rm(folder, { recursive: true }));
  await writeFile(path.join(folder, 'ca.crt'), ca);
  return { ...env, NATS_CA: path.join(folder, 'ca.crt') };
}

export async function runNats(args: string[], installation: Installation): Promise<void> {
  const env = await environmentFor(installation);
  const { nats } = await ensurePrograms(['nats'], { env: process.env, onProgress: (line) => console.error(line) });
  const child = spawn(nats, ['--no-context', ...args], { env, stdio: 'inherit' });
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => child.kill(name));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  process.exitCode = code ?? 128 + constants.signals[signal];
}
