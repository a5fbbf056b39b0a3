import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '@reeve/api';
import { Bus } from '@reeve/bus';
import { installNames, natsPermissions, type InstallNames } from '@reeve/install';
import { openCluster, type KubeClient } from '@reeve/kube';
import { startLocalStack, type LocalStack } from '@reeve/local-stack';
import { Lifetime } from '@reeve/runtime';
import { until } from '../until.ts';
import { CHART, programs, render, run } from './helm.ts';
import { componentOf, PodRunner } from './pod-runner.ts';

const RESTRICTED = {
  'pod-security.kubernetes.io/enforce': 'restricted',
  'pod-security.kubernetes.io/warn': 'restricted',
};
const log = { info() {}, warn() {} };

/** A control plane with one namespace, under the restricted profile, to install the chart in. */
export class ChartCluster {
  readonly lifetime = new Lifetime();
  readonly namespace: string;
  /** Its own NATS server serves as an external one. */
  stack!: LocalStack;
  kube!: KubeClient;
  pods!: PodRunner;
  /** Those of the last install or upgrade. */
  values: { installName?: string; names?: object } = {};

  constructor(namespace = 'reeve') {
    this.namespace = namespace;
  }

  get names(): InstallNames {
    return installNames({
      installName: this.values.installName ?? 'reeve',
      namespace: this.namespace,
      ...this.values.names,
    });
  }

  async start(): Promise<void> {
    const { lifetime } = this;
    const folder = await mkdtemp(path.join(tmpdir(), 'reeve-chart-'));
    lifetime.onEnd(() => rm(folder, { recursive: true, force: true }));
    const options = { programs, env: process.env, signal: lifetime.signal, onEvent() {} };
    const natsUsers = { admin: {}, ...natsPermissions };
    this.stack = await startLocalStack({ ...options, natsUsers, stateDir: path.join(folder, 'stack') });
    lifetime.onEnd(() => this.stack.stop());
    const cluster = openCluster(this.stack);
    lifetime.onEnd(cluster.close);
    this.kube = cluster.kube;
    this.pods = new PodRunner(this.stack, this.kube, folder);
    lifetime.onEnd(() => this.pods.stop());
    await this.kube.create({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: this.namespace, labels: RESTRICTED },
    });
  }

  helm(args: string[], input?: string) {
    return run(programs.helm, [...args, '--kubeconfig', this.stack.kubeconfig, '--namespace', this.namespace], input);
  }

  kubectl(args: string[], input?: string) {
    const cache = path.join(path.dirname(this.stack.kubeconfig), 'kubectl-cache');
    return run(programs.kubectl, ['--kubeconfig', this.stack.kubeconfig, '--cache-dir', cache, ...args], input);
  }

  list(kind: string, apiVersion = 'v1'): Promise<KubeObject[]> {
    return this.kube.list({ apiVersion, kind, namespace: this.namespace });
  }

  /** The hook, and then Helm without it. Resolves with the hook's output and Helm's warnings. */
  async release(verb: 'install' | 'upgrade', values: object = {}): Promise<{ hook: string; warnings: string }> {
    this.values = values;
    const hook = await this.runHook(`pre-${verb}`);
    const { stderr } = await this.helm([verb, 'reeve', CHART, '--no-hooks', '--values', '-'], JSON.stringify(values));
    return { hook, warnings: stderr };
  }

  /** Creates a hook's objects, runs the Pod that its Job makes, and deletes them, as Helm would. */
  async runHook(event: string): Promise<string> {
    const objects = (await render(this.values, this.namespace))
      .filter(({ metadata }) => metadata.annotations?.['helm.sh/hook']?.split(',').includes(event))
      .sort((a, b) => +(a.kind === 'Job') - +(b.kind === 'Job'));
    for (const object of objects) await this.kube.create(object);
    const output = await this.runJob(componentOf(objects.at(-1)));
    for (const object of objects.toReversed()) await this.kube.delete(object);
    return output;
  }

  async runJob(component: string): Promise<string> {
    const [job] = (await this.list('Job', 'batch/v1')).filter((each) => componentOf(each) === component);
    const isOurs = ({ metadata }) => metadata.ownerReferences[0].uid === job!.metadata.uid;
    const container = await until(`the Pod of ${component}`, async () => {
      await this.pods.sync(this.namespace, isOurs);
      return this.pods.containers().find(({ pod }) => isOurs(pod));
    });
    const [code] = await container.exited;
    if (code !== 0) throw new Error(`${component} failed: ${container.output}`);
    return container.output;
  }

  /** Runs Pods until every Deployment and StatefulSet, or each that is named, has rolled out and is ready. */
  async settle(...only: string[]): Promise<void> {
    const wanted = (object) => only.length === 0 || only.includes(componentOf(object));
    const rolledOut = ({ metadata, spec, status }) =>
      status.observedGeneration === metadata.generation &&
      [status.replicas, status.updatedReplicas, status.readyReplicas].every((count = 0) => count === spec.replicas);
    const isSettled = async () => {
      // A round lists and probes a good deal, and the Pods need the processor.
      await sleep(250);
      const owners = [...(await this.list('Deployment', 'apps/v1')), ...(await this.list('StatefulSet', 'apps/v1'))];
      const done = owners.filter(wanted).every(rolledOut);
      await this.pods.sync(this.namespace, (pod) => pod.spec.restartPolicy === 'Always' && wanted(pod));
      this.#routeWebhooks();
      const kept = new Set(owners.map(componentOf));
      return (
        done &&
        this.pods.containers().every(({ pod }) => pod.spec.restartPolicy === 'Never' || kept.has(componentOf(pod)))
      );
    };
    await until('the Pods to be ready', isSettled, 120_000).catch((cause) => {
      const logs = this.pods.containers().map(({ pod, output }) => `${pod.metadata.name}:\n${output.slice(-1500)}`);
      throw new Error(`the Pods are not ready\n${logs.join('\n')}`, { cause });
    });
  }

  /** Connects to the chart's NATS with a user's Secret, through the Service. */
  async connect(user: Parameters<InstallNames['natsSecret']>[0]): Promise<Bus> {
    const { data } = (await this.list('Secret')).find(({ metadata }) => metadata.name === this.names.natsSecret(user))!;
    const text = (key: string) => Buffer.from(data![key], 'base64').toString();
    const [{ port }] = this.pods.mapping.backends(this.names.nats.service, 4222);
    return this.dial({
      url: `tls://localhost:${port}`,
      user: text('user'),
      password: text('password'),
      ca: text('ca.crt'),
    });
  }

  async dial(access: { url: string; user?: string; password?: string; ca?: string }): Promise<Bus> {
    const bus = new Bus({ ...access, name: 'test', log });
    this.lifetime.onEnd(() => bus.close());
    await until('NATS', () => bus.session());
    return bus;
  }

  #routeWebhooks(): void {
    const running = this.pods.containers().map(({ pod }) => componentOf(pod));
    if (running.includes('admission') || running.includes('all')) this.#route(this.names.service);
    if (running.includes('advisory')) this.#route(this.names.advisory.service);
  }

  #route(service: string): void {
    const backends = this.pods.mapping.backends(service, 443);
    const replicas = backends.map(({ pod, port }) => ({ port, readyUrl: `${this.pods.url(pod, 'http')}/readyz` }));
    this.stack.routeWebhook(backends[0].clusterIP, replicas);
  }
}
