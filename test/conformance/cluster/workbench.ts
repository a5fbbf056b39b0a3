import { execFileSync } from 'node:child_process';
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ensurePrograms } from '@reeve/local-stack';
import { REEVE, ROOT } from '../../harness/stack.ts';

/** A copy of the corpus, since some cases write into their folders, and a PATH with all that they call. */
export interface Workbench {
  corpus: string;
  path: string;
  remove(): Promise<void>;
}

export async function prepareWorkbench(corpus: string): Promise<Workbench> {
  execFileSync(process.execPath, [path.join(ROOT, 'scripts/prepare.js')], { stdio: 'inherit' });
  const programs = await ensurePrograms(['chainsaw', 'jq', 'kubectl'], { env: process.env, onProgress: console.log });
  const folder = await mkdtemp(path.join(tmpdir(), 'reeve-conformance-'));
  const bin = path.join(folder, 'bin');
  await mkdir(bin);
  for (const [name, file] of Object.entries({ ...programs, node: process.execPath })) {
    await symlink(file, path.join(bin, name));
  }
  await symlink(REEVE, path.join(bin, 'reeve'));
  await writeFile(path.join(bin, 'kyverno'), '#!/bin/sh\nexec node "$(dirname "$0")/reeve" "$@"\n', { mode: 0o755 });
  await cp(corpus, path.join(folder, 'corpus'), { recursive: true });
  return {
    corpus: path.join(folder, 'corpus'),
    path: [bin, process.env.PATH].join(path.delimiter),
    remove: () => rm(folder, { recursive: true, force: true }),
  };
}
