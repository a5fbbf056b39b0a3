import { createHash } from 'node:crypto';
import { chmod, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Installer, Recipe } from './installer.ts';
import { findRelease, type Release } from './releases.ts';

/** Downloads the makers' own builds. Nothing is unpacked or run until it matches its published checksum. */
export const releaseInstaller: Installer = (wanted, env) =>
  wanted.flatMap((name): Recipe[] => {
    const release = findRelease(name, env, process);
    if (!release) return [];
    const install: Recipe['install'] = async ({ cwd, signal }) => {
      await unpack(await downloadVerified(release, signal), release, path.join(cwd, name));
      await chmod(path.join(cwd, name), 0o755);
      return [cwd];
    };
    return [{ programs: [name], means: `from ${release.folder}`, install }];
  });

async function downloadVerified({ folder, file, checksumFile }: Release, signal?: AbortSignal): Promise<Buffer> {
  const expected = findChecksum((await download(`${folder}/${checksumFile}`, signal)).toString(), file);
  if (!expected) throw new Error(`${checksumFile} has no checksum for ${file}`);
  const content = await download(`${folder}/${file}`, signal);
  const actual = createHash('sha256').update(content).digest('hex');
  if (actual !== expected) throw new Error(`${file} has the SHA-256 ${actual}, but ${expected} was published`);
  return content;
}

/** Reads `sha256sum` output, or the bare digest that Kubernetes publishes. */
function findChecksum(listing: string, file: string): string | undefined {
  const lines = listing.split('\n').map((line) => /^([0-9a-f]{64})(?:\s+\*?(\S+))?$/.exec(line.trim()));
  return lines.find((line) => line && path.basename(line[2] ?? file) === file)?.[1];
}

async function download(url: string, signal?: AbortSignal): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal });
    const body = Buffer.from(await response.arrayBuffer());
    if (!response.ok) throw new Error(`status ${response.status}`);
    return body;
  } catch (error) {
    // fetch's own message is always "fetch failed".
    const { message } = ((error as Error).cause ?? error) as Error;
    throw new Error(`Could not download ${url}: ${message}`, { cause: error });
  }
}

async function unpack(content: Buffer, { file, member }: Release, target: string): Promise<void> {
  if (!member) return writeFile(target, content);
  const program = file.endsWith('.zip') ? await readFromZip(content, member) : await readFromTar(content, member);
  if (!program) throw new Error(`${file} does not hold ${member}`);
  await writeFile(target, program);
}

async function readFromZip(archive: Buffer, member: string): Promise<Uint8Array | undefined> {
  const { unzipSync } = await import('fflate');
  return unzipSync(archive, { filter: ({ name }) => name === member })[member];
}

async function readFromTar(archive: Buffer, member: string): Promise<Uint8Array | undefined> {
  const { Parser } = await import('tar');
  return new Promise((resolve, reject) => {
    const parser = new Parser({ strict: true, filter: (name) => name === member });
    parser.on('entry', (entry: { concat(): Promise<Buffer> }) => resolve(entry.concat()));
    parser.on('end', () => resolve(undefined)).on('error', reject);
    parser.end(archive);
  });
}
