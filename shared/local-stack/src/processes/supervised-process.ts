import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { Watchdog } from './watchdog.ts';

export interface ProcessSpec {
  name: string;
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  addresses?: { http?: string; webhook?: string };
}

/** How a process ended. `error` says why it could not be started at all. */
export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  error?: string;
}

/** `exited` is only ever a death that nobody asked for, and a restart follows it. */
export type ProcessEvent =
  | { type: 'started' | 'restarted'; name: string; pid: number; logFile: string }
  | ({ type: 'exited'; name: string; logFile: string; restartInMs: number } & Exit);

interface Surroundings {
  logFile: string;
  watchdog: Watchdog;
  onEvent: (event: ProcessEvent) => void;
}

/** A run this long wipes the record of earlier deaths. */
const STABLE_AFTER_MS = 10_000;

export function restartDelayMs(earlierDeaths: number): number {
  return earlierDeaths === 0 ? 0 : Math.min(250 * 2 ** (earlierDeaths - 1), 5000);
}

/** Keeps one program running, in a process group of its own so that a terminal's signals do not reach it. */
export class SupervisedProcess {
  readonly spec: ProcessSpec;
  readonly logFile: string;
  /** Of the latest run. */
  pid: number | undefined;
  deaths = 0;
  lastExit: Exit | undefined;

  readonly #surroundings: Surroundings;
  #running: { group: number; ended: Promise<unknown> } | undefined;
  #deathsInARow = 0;
  #restartTimer: NodeJS.Timeout | undefined;
  #retired = false;

  constructor(spec: ProcessSpec, surroundings: Surroundings) {
    this.spec = spec;
    this.logFile = surroundings.logFile;
    this.#surroundings = surroundings;
  }

  start(): void {
    const startedAt = performance.now();
    const failed = (error: Error): void => this.#died({ code: null, signal: null, error: error.message }, startedAt);
    let child: ChildProcess;
    try {
      child = this.#spawn().on('error', failed);
    } catch (error) {
      return failed(error as Error);
    }
    const { pid } = child;
    if (pid === undefined) return;

    const { watchdog, onEvent } = this.#surroundings;
    watchdog.watch(pid);
    child.once('exit', (code, signal) => {
      // Anything that it started could keep its ports from its successor.
      signalGroup(pid, 'SIGKILL');
      watchdog.forget(pid);
      this.#running = undefined;
      this.#died({ code, signal }, startedAt);
    });
    this.#running = { group: pid, ended: new Promise((resolve) => child.once('exit', resolve)) };
    const type = this.pid === undefined ? 'started' : 'restarted';
    this.pid = pid;
    onEvent({ type, name: this.spec.name, pid, logFile: this.logFile });
  }

  /** Leaves the process running, but no longer restarts it. */
  retire(): void {
    this.#retired = true;
    clearTimeout(this.#restartTimer);
  }

  async stop(graceMs: number): Promise<void> {
    this.retire();
    if (!this.#running) return;
    const { group, ended } = this.#running;
    signalGroup(group, 'SIGTERM');
    signalGroup(group, 'SIGCONT');
    const deadline = setTimeout(() => signalGroup(group, 'SIGKILL'), graceMs);
    await ended;
    clearTimeout(deadline);
  }

  #spawn(): ChildProcess {
    const { command, args, env } = this.spec;
    const log = openSync(this.logFile, 'a', 0o600);
    try {
      return spawn(command, args, { env, detached: true, stdio: ['ignore', log, log] });
    } finally {
      closeSync(log);
    }
  }

  #died(exit: Exit, startedAt: number): void {
    if (this.#retired) return;
    if (performance.now() - startedAt > STABLE_AFTER_MS) this.#deathsInARow = 0;
    const restartInMs = restartDelayMs(this.#deathsInARow++);
    this.deaths++;
    this.lastExit = exit;
    this.#restartTimer = setTimeout(() => this.start(), restartInMs);
    this.#surroundings.onEvent({ type: 'exited', name: this.spec.name, logFile: this.logFile, restartInMs, ...exit });
  }
}

function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // No member is left.
  }
}
