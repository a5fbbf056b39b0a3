import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import path from 'node:path';
import { refOf } from '@reeve/api';
import type { KubeClient } from '@reeve/kube';
import type { LocalStack } from '@reeve/local-stack';
import { programs } from './helm.ts';
import { unpackImage } from './image.ts';
import { Mapping } from './mapping.ts';
import { mountVolumes, variablesOf } from './pod-files.ts';

const PROGRAMS = { node: process.execPath, 'nats-server': programs['nats-server'] };

export interface Container {
  pod;
  process: ChildProcess;
  exited: Promise<unknown[]>;
  output: string;
  ready: boolean;
}

export const componentOf = ({ metadata }): string => metadata.labels['app.kubernetes.io/component'];

/** Does a kubelet's work with plain processes: each Pod gets its own command, variables, files and token, and no more. */
export class PodRunner {
  readonly mapping: Mapping;
  readonly #stack: LocalStack;
  readonly #kube: KubeClient;
  readonly #folder: string;
  readonly #containers = new Map<string, Container>();

  constructor(stack: LocalStack, kube: KubeClient, folder: string) {
    this.#stack = stack;
    this.#kube = kube;
    this.#folder = folder;
    this.mapping = new Mapping(() => stack.freePort());
  }

  containers(component?: string): Container[] {
    return [...this.#containers.values()].filter(({ pod }) => !component || componentOf(pod) === component);
  }

  /** Stops what has lost its Pod, starts the wanted Pods that are new, and reports those whose probes pass as ready. */
  async sync(namespace: string, wanted: (pod) => boolean): Promise<void> {
    const pods = await this.mapping.refresh(this.#kube, namespace);
    await this.stop(({ pod }) => !pods.some(({ metadata }) => metadata.uid === pod.metadata.uid));
    for (const pod of pods.filter(wanted)) {
      const container = this.#containers.get(pod.metadata.uid) ?? (await this.#start(pod));
      if (container.ready || pod.spec.restartPolicy === 'Never' || !(await this.#passesProbes(pod))) continue;
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: pod.metadata.creationTimestamp }];
      await this.#kube.mergePatch(refOf(pod), { status: { phase: 'Running', conditions } }, 'status');
      container.ready = true;
    }
  }

  async stop(which: (container: Container) => boolean = () => true): Promise<void> {
    const stopping = this.containers().filter(which);
    for (const { pod, process } of stopping) {
      this.#containers.delete(pod.metadata.uid);
      process.kill();
    }
    await Promise.all(stopping.map(({ exited }) => exited));
  }

  url(pod, port: string): string {
    return `http://127.0.0.1:${this.mapping.port(pod, port)}`;
  }

  async #passesProbes(pod): Promise<boolean> {
    const { startupProbe, livenessProbe, readinessProbe } = pod.spec.containers[0];
    for (const { httpGet } of [startupProbe, livenessProbe, readinessProbe]) {
      const answer = await fetch(this.url(pod, httpGet.port) + httpGet.path).catch(() => undefined);
      await answer?.text();
      if (!answer?.ok) return false;
    }
    return true;
  }

  async #start(pod): Promise<Container> {
    const root = await mkdtemp(path.join(this.#folder, 'pod-'));
    const rewrite = (text: string) => this.mapping.text(pod, root, text);
    await mountVolumes(this.#kube, pod, { root, rewrite, claims: path.join(this.#folder, 'claims') });
    const variables = await variablesOf(this.#kube, pod);
    const apiServer = new URL(this.#stack.apiServer.url);
    const env = {
      ...Object.fromEntries(variables.map(([name, value]) => [name, this.mapping.variable(pod, root, name, value)])),
      KUBERNETES_SERVICE_HOST: apiServer.hostname,
      KUBERNETES_SERVICE_PORT: apiServer.port,
      NODE_OPTIONS: `--import ${new URL(`service-account-path.js?${new URLSearchParams({ root })}`, import.meta.url)}`,
    };
    const { command: given, args = [] } = pod.spec.containers[0];
    const entryPoint = given?.[0] === 'nats-server' ? [] : await unpackImage(root);
    const command = given ?? entryPoint;
    const [program, ...rest] = [...command, ...args].map(rewrite);
    const child = spawn(PROGRAMS[program], rest, { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const container = { pod, process: child, exited: once(child, 'close'), output: '', ready: false };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (container.output += chunk));
    this.#containers.set(pod.metadata.uid, container);
    return container;
  }
}
