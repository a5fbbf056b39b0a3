import { mkdir, mkdtemp, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from '../folder-lock.ts';
import { CACHE_GENERATION, type ProgramName } from './catalog.ts';

/**
 * Each install gets a folder of its own that never moves, since a conda prefix may not survive a move. A program counts
 * as installed only once `bin` links to it, which is the last step and an atomic one.
 */
export class ProgramCache {
  readonly bin: string;
  readonly #installs: string;
  readonly #lock: string;

  constructor(env: NodeJS.ProcessEnv) {
    const userCache = env.XDG_CACHE_HOME || path.join(env.HOME || homedir(), '.cache');
    const root = path.resolve(env.REEVE_CACHE_DIR || path.join(userCache, 'reeve'), `programs-v${CACHE_GENERATION}`);
    this.bin = path.join(root, 'bin');
    this.#installs = path.join(root, 'installs');
    this.#lock = path.join(root, 'lock');
  }

  /** Waits for the right to change the cache, and gives the function that returns it. */
  async lock(onWait: (pid: number) => void, signal?: AbortSignal): Promise<() => Promise<void>> {
    try {
      await Promise.all([this.bin, this.#installs].map((folder) => mkdir(folder, { recursive: true })));
    } catch (error) {
      const advice = 'Set REEVE_CACHE_DIR to a folder that you can write to.';
      throw new Error(`Cannot create the program cache: ${(error as Error).message}. ${advice}`, { cause: error });
    }
    for (let holder: number | undefined; ; await sleep(200)) {
      signal?.throwIfAborted();
      const attempt = await tryLock(this.#lock);
      if ('release' in attempt) return attempt.release;
      if (attempt.heldBy !== holder) onWait((holder = attempt.heldBy));
    }
  }

  newInstallFolder(): Promise<string> {
    return mkdtemp(path.join(this.#installs, 'install-'));
  }

  async add(name: ProgramName, file: string): Promise<void> {
    const link = path.join(this.bin, name);
    // A link whose target was deleted.
    await rm(link, { force: true });
    await symlink(path.relative(this.bin, file), link);
  }

  /** Removes what failed or interrupted installs left behind. Needs the lock. */
  async sweep(): Promise<void> {
    const links = (await readdir(this.bin, { withFileTypes: true })).filter((entry) => entry.isSymbolicLink());
    const targets = await Promise.all(links.map(({ name }) => readlink(path.join(this.bin, name))));
    for (const name of await readdir(this.#installs)) {
      if (targets.some((target) => target.split(path.sep).includes(name))) continue;
      // An interrupted tool may still be writing there. The next sweep gets what this one misses.
      await rm(path.join(this.#installs, name), { recursive: true, force: true }).catch(() => {});
    }
  }
}
