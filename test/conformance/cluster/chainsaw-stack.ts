import { randomUUID } from 'node:crypto';
import { copyFile, cp, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { KINDS } from '@reeve/api';
import { ANY_OUTPUT } from '@reeve/background';
import { run, type Ran } from '../../harness/commands.ts';
import { CONFIG_MAP, namespace, SECRET } from '../../harness/objects.ts';
import { until } from '../../harness/until.ts';
import { Stack } from '../../harness/stack.ts';
import type { Workbench } from './workbench.ts';

const LIBRARY_CRDS = 'policies/.chainsaw/crds';
const CASE_TIMEOUT_MS = 15 * 60_000;

/** An install under Kyverno's names, set up as the corpus asks, on which Chainsaw runs one case at a time. */
export class ChainsawStack {
  readonly #stack: Stack;
  readonly #workbench: Workbench;
  readonly #lean: boolean;
  readonly #installed = new Set<string>();

  private constructor(stack: Stack, workbench: Workbench, lean: boolean) {
    this.#lean = lean;
    this.#stack = stack;
    this.#workbench = workbench;
  }

  /**
   * A `lean` stack has one worker, installs the policy library's CRDs only for its cases, and does not wait for the
   * deletion of the namespace that each case is given.
   */
  static async start(workbench: Workbench, lean: boolean): Promise<ChainsawStack> {
    const args = ['--empty', '--install-name', 'kyverno', ...(lean ? ['--workers', '1'] : [])];
    const started = new ChainsawStack(await Stack.start({ args, env: { REEVE_OMIT_EVENTS: '' } }), workbench, lean);
    try {
      await started.#install('setup/rbac.yaml');
      if (!lean) await started.#install(LIBRARY_CRDS);
      return started;
    } catch (error) {
      await started.stop();
      throw error;
    }
  }

  /** `patience` replaces the time for which an assertion waits. */
  async test(casePath: string, patience?: string): Promise<Ran> {
    if (casePath.startsWith('policies/')) await this.#install(LIBRARY_CRDS);
    const config = casePath.includes('/webhook-configurations/') ? 'chainsaw-untemplated.yaml' : 'chainsaw.yaml';
    const timeouts = patience ? ['--assert-timeout', patience, '--error-timeout', patience] : [];
    const flags = ['--no-color', '--config', path.join(this.#workbench.corpus, 'setup', config), ...timeouts];
    if (!this.#lean) return this.#run('chainsaw', ['test', '.', ...flags], casePath);
    const name = `case-${randomUUID().slice(0, 8)}`;
    await this.#stack.kube.create(namespace(name));
    await until('its ServiceAccount', () =>
      this.#stack.kube.get({ apiVersion: 'v1', kind: 'ServiceAccount', namespace: name, name: 'default' }),
    );
    return this.#run('chainsaw', ['test', '.', ...flags, '--namespace', name, '--cleanup-delay', '1ms'], casePath);
  }

  /**
   * Some cases apply a policy by script and never delete it, and it would judge the next case's objects. Others copy a
   * Secret or a ConfigMap into every namespace, where it outlives its policy and takes a name that the next case needs.
   */
  async removeLeftovers(): Promise<void> {
    const { kube } = this.#stack;
    const policies = KINDS.filter(({ role, family }) => role === 'policy' && family !== 'native');
    const queries = [
      ...policies.map(({ apiVersion, kind }) => ({ apiVersion, kind })),
      ...[SECRET, CONFIG_MAP].map((kind) => ({ ...kind, selector: ANY_OUTPUT })),
    ];
    for (const object of (await Promise.all(queries.map((query) => kube.list(query)))).flat())
      await kube.delete({ ...object, metadata: { ...object.metadata, resourceVersion: undefined } });
  }

  /** Keeps Chainsaw's output beside the log of each process. */
  async saveLogs(folder: string, { stdout, stderr }: Ran): Promise<void> {
    await mkdir(folder, { recursive: true });
    await cp(path.join(this.#stack.stateDir, 'logs'), folder, { recursive: true });
    await writeFile(path.join(folder, 'chainsaw.log'), stdout + stderr);
  }

  stop(): Promise<void> {
    return this.#stack.stop();
  }

  async #install(place: string): Promise<void> {
    if (this.#installed.has(place)) return;
    const { code, stderr } = await this.#run(
      'kubectl',
      ['apply', '--server-side', '--validate=false', '-f', place],
      '.',
    );
    if (code !== 0) throw new Error(`could not apply the corpus's ${place}: ${stderr}`);
    this.#installed.add(place);
  }

  /** Each command gets a kubeconfig of its own, as a case may switch its context. */
  async #run(program: string, args: string[], folder: string): Promise<Ran> {
    const { stateDir, file } = this.#stack;
    const kubeconfig = path.join(stateDir, 'case.kubeconfig');
    await copyFile(file.kubeconfig, kubeconfig);
    const env = { PATH: this.#workbench.path, KUBECONFIG: kubeconfig, KUBECACHEDIR: path.join(stateDir, 'kube-cache') };
    return run(program, args, { env, cwd: path.join(this.#workbench.corpus, folder), timeout: CASE_TIMEOUT_MS });
  }
}
