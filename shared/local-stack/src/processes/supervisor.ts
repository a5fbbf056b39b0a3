import path from 'node:path';
import type { StackFile } from '../stack-file.ts';
import { checkName } from '../state-dir.ts';
import { awaitReadiness } from './readiness.ts';
import { type ProcessEvent, type ProcessSpec, SupervisedProcess } from './supervised-process.ts';
import { Watchdog } from './watchdog.ts';

/** In stopping order: each tier needs the next in order to shut down cleanly. */
const TIERS = [
  { tier: 'service', graceMs: 4000 },
  // These keep no data. kube-apiserver drains its requests at once, and then lingers for seconds.
  { tier: 'server', graceMs: 500 },
  { tier: 'storage', graceMs: 1500 },
] as const;

export type Tier = (typeof TIERS)[number]['tier'];

/** All the processes of one stack. */
export class Supervisor {
  readonly #processes = new Map<string, { supervised: SupervisedProcess; tier: Tier }>();
  readonly #watchdog = new Watchdog();
  readonly #logDir: string;
  readonly #onEvent: (event: ProcessEvent) => void;
  #stopping = false;

  constructor(logDir: string, onEvent: (event: ProcessEvent) => void) {
    this.#logDir = logDir;
    this.#onEvent = onEvent;
  }

  run(spec: ProcessSpec, tier: Tier): void {
    const name = checkName('process', spec.name);
    if (this.#stopping) throw new Error(`Cannot start ${name}: the stack has stopped`);
    if (this.#processes.has(name)) throw new Error(`The stack already has a process named ${name}`);
    const logFile = path.join(this.#logDir, `${name}.log`);
    const supervised = new SupervisedProcess(spec, { logFile, watchdog: this.#watchdog, onEvent: this.#onEvent });
    this.#processes.set(name, { supervised, tier });
    supervised.start();
  }

  async waitUntil(
    name: string,
    isReady: () => Promise<boolean>,
    limits: { timeoutMs: number; signal: AbortSignal },
  ): Promise<void> {
    const entry = this.#processes.get(name);
    if (!entry) throw new Error(`The stack has no process named ${name}`);
    await awaitReadiness(entry.supervised, isReady, limits);
  }

  list(): StackFile['processes'] {
    return [...this.#processes.values()].flatMap(({ supervised: { spec, pid } }) =>
      pid === undefined ? [] : [{ name: spec.name, pid, ...spec.addresses }],
    );
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    const entries = [...this.#processes.values()];
    for (const { supervised } of entries) supervised.retire();
    for (const { tier, graceMs } of TIERS) {
      await Promise.all(entries.filter((entry) => entry.tier === tier).map((entry) => entry.supervised.stop(graceMs)));
    }
    await this.#watchdog.close();
  }
}
