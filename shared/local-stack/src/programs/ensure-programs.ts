import type { ProgramName } from './catalog.ts';
import { findProgram } from './find-program.ts';
import { installAdvice } from './install-advice.ts';
import type { Installer, Recipe } from './installer.ts';
import { condaInstaller, debianInstaller, goInstaller } from './package-managers.ts';
import { ProgramCache } from './program-cache.ts';
import { releaseInstaller } from './release-installer.ts';
import { checkProgram } from './version.ts';

export interface EnsureOptions {
  env: NodeJS.ProcessEnv;
  onProgress: (line: string) => void;
  signal?: AbortSignal;
}

const INSTALLERS: Installer[] = [
  condaInstaller('micromamba'),
  condaInstaller('mamba'),
  condaInstaller('conda'),
  goInstaller,
  debianInstaller,
  releaseInstaller,
];
const HEARTBEAT_MS = 15_000;

/**
 * Gives the absolute path of each program, looking in KUBEBUILDER_ASSETS, on PATH, and then in the cache:
 * REEVE_CACHE_DIR, or `reeve` in the user's cache folder. What is missing is installed there, without root.
 */
export async function ensurePrograms<N extends ProgramName>(
  names: readonly N[],
  options: EnsureOptions,
): Promise<Record<N, string>> {
  const { env, onProgress, signal } = options;
  const cache = new ProgramCache(env);
  const found = new Map<N, string>();
  const findMissing = async (): Promise<N[]> => {
    for (const name of names) {
      const file = await findProgram(name, [env.KUBEBUILDER_ASSETS, env.PATH, cache.bin]);
      if (file) found.set(name, file);
    }
    return [...new Set(names)].filter((name) => !found.has(name));
  };

  if ((await findMissing()).length > 0) {
    const unlock = await cache.lock((pid) => onProgress(`Waiting for process ${pid} to finish installing`), signal);
    try {
      await installMissing(findMissing, cache, options);
    } finally {
      await cache.sweep().finally(unlock);
    }
  }
  return Object.fromEntries(found) as Record<N, string>;
}

async function installMissing(
  findMissing: () => Promise<ProgramName[]>,
  cache: ProgramCache,
  options: EnsureOptions,
): Promise<void> {
  const failures: string[] = [];
  for (const installer of INSTALLERS) {
    for (const recipe of await installer(await findMissing(), options.env)) {
      try {
        await follow(recipe, cache, options);
      } catch (error) {
        options.signal?.throwIfAborted();
        const failure = `Could not install ${recipe.programs.join(', ')} ${recipe.means}`;
        options.onProgress(failure);
        failures.push(`${failure}: ${(error as Error).message}`);
      }
    }
  }
  const missing = await findMissing();
  if (missing.length > 0) throw new Error(installAdvice(missing, failures));
}

async function follow(recipe: Recipe, cache: ProgramCache, { env, onProgress, signal }: EnsureOptions): Promise<void> {
  const programs = recipe.programs.join(', ');
  const startedAt = performance.now();
  const elapsed = (): string => `${Math.round((performance.now() - startedAt) / 1000)} s`;
  onProgress(`Installing ${programs} ${recipe.means}`);
  const heartbeat = setInterval(() => onProgress(`Still installing ${programs} (${elapsed()})`), HEARTBEAT_MS);
  try {
    const job = { cwd: await cache.newInstallFolder(), env, signal };
    const folders = await recipe.install(job);
    for (const name of recipe.programs) {
      const file = await findProgram(name, folders);
      if (!file) throw new Error(`the install holds no ${name}`);
      await checkProgram(name, file, job);
      await cache.add(name, file);
    }
    onProgress(`Installed ${programs} in ${cache.bin} (${elapsed()})`);
  } finally {
    clearInterval(heartbeat);
  }
}
