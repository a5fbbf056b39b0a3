import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { Bus } from '@reeve/bus';
import { openCluster, type KubeClient } from '@reeve/kube';
import { readStackFile, type StackFile } from '@reeve/local-stack';
import { RequestStore } from '@reeve/requests';
import { sumOf, type Labels } from './metrics.ts';
import { until } from './until.ts';

export const ROOT = path.join(import.meta.dirname, '../..');
export const REEVE = path.join(ROOT, 'dist/reeve.js');

export interface StackOptions {
  /** After `reeve dev --state-dir DIR`. */
  args?: string[];
  env?: Record<string, string>;
}

type Process = StackFile['processes'][number];

/** A running `reeve dev`, as an outside program sees it: through `stack.json`. */
export class Stack {
  readonly stateDir: string;
  readonly file: StackFile;
  /** An admin's client. */
  readonly kube: KubeClient;
  readonly bus: Bus;
  readonly store: RequestStore;
  #printed: string[] = [];
  readonly #dev: ChildProcess;
  readonly #closeCluster: () => void;

  private constructor(dev: ChildProcess, stateDir: string, file: StackFile) {
    this.#dev = dev;
    this.stateDir = stateDir;
    this.file = file;
    const cluster = openCluster(file, { userAgent: 'reeve-test' });
    this.kube = cluster.kube;
    this.#closeCluster = cluster.close;
    this.bus = new Bus({ url: file.nats!.url, name: 'test', log: { info() {}, warn() {} } });
    this.store = new RequestStore(this.bus, { shards: 16, streamMaxMib: 1024, natsReplicas: 1 });
  }

  static async start({ args = ['--empty'], env }: StackOptions = {}): Promise<Stack> {
    const stateDir = await mkdtemp(path.join(tmpdir(), 'reeve-'));
    const dev = spawn(process.execPath, [REEVE, 'dev', '--state-dir', stateDir, ...args], {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const stopWithUs = () => dev.kill();
    process.once('exit', stopWithUs);
    dev.once('exit', () => process.off('exit', stopWithUs));
    const printed: string[] = [];
    dev.stdout.setEncoding('utf8').on('data', (chunk: string) => printed.push(chunk));
    const complaints = text(dev.stderr);
    const file = path.join(stateDir, 'stack.json');
    try {
      await until('reeve dev', () => dev.exitCode !== null || existsSync(file), 170_000);
      if (dev.exitCode !== null) throw new Error(`reeve dev failed: ${await complaints}`);
    } catch (error) {
      dev.kill();
      throw error;
    }
    const stack = new Stack(dev, stateDir, await readStackFile(file));
    stack.#printed = printed;
    await until('NATS', () => stack.bus.connected);
    return stack;
  }

  /** What `reeve dev` has printed so far. */
  get output(): string {
    return this.#printed.join('');
  }

  /** The processes whose names begin with `prefix`, as they are now: a restart changes a pid. */
  processes(prefix = ''): Process[] {
    const { processes } = JSON.parse(readFileSync(path.join(this.stateDir, 'stack.json'), 'utf8')) as StackFile;
    return processes.filter(({ name }) => name.startsWith(prefix));
  }

  signal(prefix: string, signal: NodeJS.Signals): void {
    for (const { pid } of this.processes(prefix)) process.kill(pid, signal);
  }

  /** A metric, without its prefix, summed over the services whose names begin with `prefix`. */
  async metric(prefix: string, name: string, labels?: Labels): Promise<number> {
    const pages = this.processes(prefix).flatMap(({ http }) =>
      http ? fetch(`${http}/metrics`).then((answer) => answer.text()) : [],
    );
    return sumOf((await Promise.all(pages)).join('\n'), `reeve_${name}`, labels);
  }

  log(name: string): string {
    return readFileSync(path.join(this.stateDir, 'logs', `${name}.log`), 'utf8');
  }

  /** How many messages in the stream match. */
  async backlog(filter = 'reeve.ur.>'): Promise<number> {
    return Object.values(await this.store.queue.subjects(filter)).reduce((sum, count) => sum + count, 0);
  }

  async stop(): Promise<void> {
    await this.bus.close();
    this.#closeCluster();
    if (this.#dev.kill()) await once(this.#dev, 'exit');
    await rm(this.stateDir, { recursive: true, force: true });
  }
}
