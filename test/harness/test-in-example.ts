import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { test as base } from 'vitest';
import { run } from './commands.ts';
import { REEVE, ROOT } from './stack.ts';

/** A copy of the example, to be changed and to run commands in. */
class Example {
  readonly folder = mkdtempSync(path.join(tmpdir(), 'reeve-example-'));

  constructor() {
    cpSync(path.join(ROOT, 'examples/owner-label'), this.folder, { recursive: true });
  }

  read = (file: string) => readFileSync(path.join(this.folder, file), 'utf8');
  write = (file: string, content: string | Buffer) => writeFileSync(path.join(this.folder, file), content);
  edit = (file: string, from: string, to: string) => this.write(file, this.read(file).replace(from, to));
  reeve = (line: string, input?: string) =>
    run(process.execPath, [REEVE, ...line.split(' ')], { cwd: this.folder, input });
}

export const test = base.extend<{ example: Example }>({
  // eslint-disable-next-line no-empty-pattern
  example: async ({}, use) => {
    const example = new Example();
    await use(example);
    rmSync(example.folder, { recursive: true });
  },
});
