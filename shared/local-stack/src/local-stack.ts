import { setMaxListeners } from 'node:events';
import path from 'node:path';
import { PortPool } from './ports.ts';
import { writePrivateJson } from './private-file.ts';
import type { ProcessEvent, ProcessSpec } from './processes/supervised-process.ts';
import { Supervisor } from './processes/supervisor.ts';
import type { NatsNode } from './servers/nats.ts';
import { type ServerOptions, startServers } from './servers/start-servers.ts';
import type { StackFile } from './stack-file.ts';
import { checkName, openStateDir } from './state-dir.ts';
import { WebhookProxy, type WebhookReplica } from './webhook-proxy.ts';

export type StackEvent = ProcessEvent | { type: 'warning'; message: string };

export interface LocalStackOptions extends ServerOptions {
  stateDir: string;
  onEvent: (event: StackEvent) => void;
  /** During start-up, stops whatever was started and then rejects. Afterwards it only ends `waitUntilReady`. */
  signal: AbortSignal;
}

export interface LocalStack {
  /** An admin's, with the authority embedded. */
  kubeconfig: string;
  apiServer: StackFile['apiServer'];
  /** A user with a short token that outlasts restarts, and no rights until a role is bound to it. */
  guest: { user: string; token: string };
  natsUrl(user: string): string;
  natsNodes: NatsNode[];
  /** Writes a kubeconfig for a token into the state folder, and gives its path. */
  writeKubeconfig(name: string, token: string): Promise<string>;
  /** A loopback port that no other stack and no outgoing connection will take while this stack runs. */
  freePort(): Promise<number>;
  /** Sends the API server's connections to `host`, a Service's ExternalName, to its ready replicas in turn. */
  routeWebhook(host: string, replicas: WebhookReplica[]): void;
  /** Runs a process with its output in `logs/NAME.log`. Restarts it at once when it first dies, then with backoff. */
  supervise(process: ProcessSpec): void;
  /** Resolves when the URL answers 200. Rejects with the end of the log if the process keeps dying, or after 2 min. */
  waitUntilReady(name: string, url: string): Promise<void>;
  /** Writes `stack.json` now, and again whenever a process starts. */
  publish(extra: { nats: { url: string }; console?: string }): Promise<void>;
  /** Stops the supervised processes, then the servers, and removes `stack.json`. Safe to call again. */
  stop(): Promise<void>;
}

/** Starts etcd, kube-apiserver, kube-controller-manager and nats-server on loopback, with their data in `stateDir`. */
export async function startLocalStack(options: LocalStackOptions): Promise<LocalStack> {
  options.signal.throwIfAborted();
  const state = await openStateDir(options.stateDir);
  const stopping = new AbortController();
  const signal = AbortSignal.any([options.signal, stopping.signal]);
  // Each wait in progress listens to it.
  setMaxListeners(0, signal);

  let writeStackFile: (() => void) | undefined;
  const supervisor = new Supervisor(state.logs, (event) => {
    try {
      if (event.type !== 'exited') writeStackFile?.();
    } catch (error) {
      options.onEvent({ type: 'warning', message: `${state.stackFile} is out of date: ${(error as Error).message}` });
    }
    options.onEvent(event);
  });
  const ports = new PortPool();
  let proxy: WebhookProxy | undefined;

  let stopped: Promise<void> | undefined;
  const shutDown = async (): Promise<void> => {
    stopping.abort(new Error('The stack has stopped'));
    await supervisor.stop();
    await Promise.all([proxy?.close(), ports.close()]).finally(() => state.close());
  };
  const stop = (): Promise<void> => (stopped ??= shutDown());
  const whileRunning = async <T>(work: () => T | Promise<T>): Promise<T> => {
    stopping.signal.throwIfAborted();
    return work();
  };

  try {
    const webhooks = (proxy = await WebhookProxy.start(state.data));
    const ground = { state, ports, supervisor, egressSocket: webhooks.socketPath, signal };
    const { kubernetes, nats, waitUntilReady } = await startServers(options, ground);
    signal.throwIfAborted();
    const access = { kubeconfig: state.kubeconfig, apiServer: kubernetes.apiServer };
    const kubeconfigFile = (name: string): string =>
      path.join(state.data, `${checkName('kubeconfig', name)}.kubeconfig`);
    return {
      ...access,
      guest: kubernetes.guest,
      natsUrl: nats.urlFor,
      natsNodes: nats.nodes,
      waitUntilReady,
      stop,
      writeKubeconfig: (name, token) => whileRunning(() => kubernetes.writeKubeconfig(kubeconfigFile(name), token)),
      freePort: () => whileRunning(() => ports.take()),
      routeWebhook: (host, replicas) => webhooks.route(host, replicas),
      supervise: (spec) => supervisor.run(spec, 'service'),
      publish: (extra) =>
        whileRunning(() => {
          writeStackFile = () =>
            writePrivateJson(state.stackFile, { ...access, ...extra, processes: supervisor.list() });
          writeStackFile();
        }),
    };
  } catch (error) {
    await stop();
    throw options.signal.aborted ? options.signal.reason : error;
  }
}
