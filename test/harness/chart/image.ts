import { cp, readFile } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from '../stack.ts';

/** Fills `root` with what the Dockerfile's last stage copies from the build, and gives its entry point. */
export async function unpackImage(root: string): Promise<string[]> {
  const stages = (await readFile(path.join(ROOT, 'deploy/Dockerfile'), 'utf8')).split(/^FROM /m);
  const last = stages.at(-1)!;
  for (const [, from, to] of last.matchAll(/^COPY --from=build \/src\/(\S+) (\S+)$/gm)) {
    await cp(path.join(ROOT, from!), path.join(root, to!), { recursive: true });
  }
  return JSON.parse(/^ENTRYPOINT (.*)$/m.exec(last)![1]!) as string[];
}
