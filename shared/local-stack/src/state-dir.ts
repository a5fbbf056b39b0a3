import { chmod, mkdir, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { tryLock } from './folder-lock.ts';

export interface StateDir {
  stackFile: string;
  kubeconfig: string;
  logs: string;
  /** Everything else: databases, secrets and configuration. */
  data: string;
  /** Removes the stack file, and lets another stack have the folder. */
  close(): Promise<void>;
}

const DATA = 'reeve-data';
const STACK_FILE = 'stack.json';
const KUBECONFIG = 'kubeconfig';

/**
 * Takes a folder for one stack, creating it if need be. A folder that holds other things is shared: they and its mode
 * are left alone, and what the stack adds is private by itself.
 */
export async function openStateDir(folder: string): Promise<StateDir> {
  const root = path.resolve(folder);
  const entries = await createAndList(root);
  const foreign = entries.includes(DATA) ? undefined : entries.find((name) => [STACK_FILE, KUBECONFIG].includes(name));
  if (foreign) {
    throw new Error(`${root} holds a ${foreign} that Reeve did not write. Move it, or choose another state folder.`);
  }
  if (entries.length === 0) await chmod(root, 0o700);

  const [data, logs, stackFile] = [path.join(root, DATA), path.join(root, 'logs'), path.join(root, STACK_FILE)];
  await Promise.all([data, logs].map((name) => mkdir(name, { recursive: true, mode: 0o700 })));
  const lock = await tryLock(path.join(data, 'lock'));
  if ('heldBy' in lock) {
    throw new Error(
      `${root} is in use by another stack (pid ${lock.heldBy}). Stop it, or choose another state folder.`,
    );
  }
  const removeStackFile = (): Promise<void> => rm(stackFile, { force: true });
  // One left by a killed stack would tell readers that this one is ready.
  await removeStackFile();
  const close = (): Promise<void> => removeStackFile().finally(lock.release);
  return { stackFile, kubeconfig: path.join(root, KUBECONFIG), logs, data, close };
}

async function createAndList(root: string): Promise<string[]> {
  try {
    await mkdir(root, { recursive: true });
    return await readdir(root);
  } catch (error) {
    throw new Error(`Cannot use ${root} as a state folder: ${(error as Error).message}`, { cause: error });
  }
}

/** Guards a name that becomes part of a file name or a URL. */
export function checkName(kind: string, name: string): string {
  if (/^\w[\w.-]*$/.test(name)) return name;
  throw new Error(`${JSON.stringify(name)} cannot name a ${kind}: use letters, digits, "_", "." and "-"`);
}
