import { spawn } from 'node:child_process';

/** Each line lists the process groups now alive. Input ends when this process does, however it dies. */
const SCRIPT = `
trap '' HUP INT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
`;

/** Kills the process groups under its watch if this process dies without stopping them. */
export class Watchdog {
  readonly #groups = new Set<number>();
  readonly #shell = spawn('/bin/sh', ['-c', SCRIPT, 'reeve-watchdog'], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  readonly #gone = new Promise((resolve) => this.#shell.on('close', resolve).on('error', resolve));

  constructor() {
    // Someone killed the shell. The stack loses its safety net, which is no reason to bring it down.
    this.#shell.stdin.on('error', () => {});
  }

  watch(group: number): void {
    this.#groups.add(group);
    this.#report();
  }

  forget(group: number): void {
    this.#groups.delete(group);
    this.#report();
  }

  async close(): Promise<void> {
    this.#shell.stdin.end();
    await this.#gone;
  }

  #report(): void {
    this.#shell.stdin.write(`${[...this.#groups].join(' ')}\n`);
  }
}
