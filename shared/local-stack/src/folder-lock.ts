import { randomInt } from 'node:crypto';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { holdPort, isPortFree, releasePort } from './ports.ts';

export type LockAttempt = { release: () => Promise<void> } | { heldBy: number };

const CLAIM_NAME = /^pid-(\d+)-port-(\d+)$/;
const ROUNDS = 5;

/**
 * Takes the lock that `folder` stands for, or says which process has it.
 *
 * Each contender files a claim, and wins if it then finds no other live one. A claim names a process and a port that
 * it holds, and is live while both are taken. So a killed holder is seen as gone at once, even if its pid is reused,
 * and a suspended one keeps its lock: locks that go stale by age get both wrong.
 */
export async function tryLock(folder: string): Promise<LockAttempt> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (let round = 1; ; round++) {
    const attempt = await claim(folder);
    if ('release' in attempt || round === ROUNDS) return attempt;
    // Contenders that arrive together see each other, and both withdraw.
    await sleep(randomInt(10, 100));
  }
}

async function claim(folder: string): Promise<LockAttempt> {
  const server = await holdPort(0);
  if (!server) throw new Error('No loopback port is free');
  const name = `pid-${process.pid}-port-${(server.address() as AddressInfo).port}`;
  const release = async (): Promise<void> => {
    await rm(path.join(folder, name), { force: true }).finally(() => releasePort(server));
  };
  try {
    await writeFile(path.join(folder, name), '');
    const heldBy = await findRival(folder, name);
    if (heldBy === undefined) return { release };
    await release();
    return { heldBy };
  } catch (error) {
    await release();
    throw error;
  }
}

async function findRival(folder: string, ownClaim: string): Promise<number | undefined> {
  for (const name of await readdir(folder)) {
    const [, pid, port] = CLAIM_NAME.exec(name)?.map(Number) ?? [];
    if (name === ownClaim || !pid || !port) continue;
    if (processExists(pid) && !(await isPortFree(port))) return pid;
    await rm(path.join(folder, name), { force: true });
  }
  return undefined;
}

function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
