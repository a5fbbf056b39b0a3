import path from 'node:path';
import { Bus } from '@reeve/bus';
import { installNames } from '@reeve/install';
import { openCluster } from '@reeve/kube';
import { awaitRoles, install, NATS_USERS, SERVER_PROGRAMS, startServices } from '@reeve/local-install';
import { ensurePrograms, startLocalStack, type LocalStack, type StackEvent } from '@reeve/local-stack';
import { RequestStore } from '@reeve/requests';
import type { Lifetime } from '@reeve/runtime';
import { passThrough, startApiProxy, type Interference } from '../harness/api-proxy.ts';
import { REEVE } from '../harness/stack.ts';
import type { History } from './evidence.ts';
import { startTcpProxy } from './tcp-proxy.ts';
import { UserClient } from './user-client.ts';
import { logging } from './write-log.ts';

export const STORE = { shards: 16, streamMaxMib: 4, natsReplicas: 3 };
const FLEET = {
  entry: REEVE,
  workers: 3,
  replicas: 2,
  advisory: false,
  reconcilePeriod: 30_000,
  env: {
    ...process.env,
    REEVE_NATS_REPLICAS: String(STORE.natsReplicas),
    REEVE_STREAM_MAX_MIB: String(STORE.streamMaxMib),
  },
};

/** A whole install, whose services reach the API server and each NATS node only through proxies. */
export async function startRig(stateDir: string, lifetime: Lifetime, serviceEnv: NodeJS.ProcessEnv) {
  const { env } = process;
  const { signal } = lifetime;
  const history: History = { operations: [], reeveWrites: [], admissionOutages: [], crashes: [] };
  const pids = new Map<string, number>();
  /** Each service's address for probes and metrics. */
  const services = new Map<string, string>();
  const onEvent = (event: StackEvent): void => {
    if (event.type === 'started' || event.type === 'restarted') pids.set(event.name, event.pid);
    if (event.type !== 'exited') return;
    pids.delete(event.name);
    if (services.has(event.name) && event.signal !== 'SIGKILL') history.crashes.push(event.name);
  };

  const programs = await ensurePrograms(SERVER_PROGRAMS, { env, signal, onProgress: (line) => console.log(line) });
  const options = { stateDir, programs, env, signal, onEvent };
  const stack = await startLocalStack({ ...options, natsUsers: NATS_USERS, natsNodes: STORE.natsReplicas });
  const apiProxy = await startApiProxy(stack.apiServer, stateDir);
  const natsProxies = await Promise.all(stack.natsNodes.map(({ port }) => startTcpProxy(port)));
  const cluster = openCluster(stack);
  const user = new UserClient(stack.apiServer);
  const natsUrlVia = (nodes: { port: number }[], name: string): string =>
    nodes.map(({ port }) => stack.natsUrl(name).replace(/\d+$/, String(port))).join();
  const bus = new Bus({ url: natsUrlVia(stack.natsNodes, 'admin'), name: 'faults', log: { info() {}, warn() {} } });
  lifetime.onEnd(async () => {
    await bus.close();
    await stack.stop();
    for (const each of [apiProxy, ...natsProxies, cluster, user]) each.close();
  });

  /** What befalls a process's requests to the API server, by the name of the process. */
  const interferences = new Map<string, Interference>();
  const kubeconfigs = new Map<string, string>();
  const owners = new Map<string, string>();
  apiProxy.interfere = (request, response, forward) => {
    const owner = owners.get(request.headers.authorization!)!;
    (interferences.get(owner) ?? passThrough)(request, response, logging(history.reeveWrites, owner, request, forward));
  };
  const proxied: LocalStack = {
    ...stack,
    natsUrl: (name) => natsUrlVia(natsProxies, name),
    async writeKubeconfig(name, token) {
      owners.set(`Bearer ${token}`, name);
      kubeconfigs.set(name, await apiProxy.writeKubeconfig(name, token));
      return kubeconfigs.get(name)!;
    },
    supervise(spec) {
      services.set(spec.name, spec.addresses!.http!);
      stack.supervise(spec);
    },
  };

  const { kube } = cluster;
  const names = installNames({ installName: 'reeve' });
  await install(kube, names, signal);
  await startServices(proxied, kube, names, { ...FLEET, env: { ...FLEET.env, ...serviceEnv } });
  await awaitRoles(kube, names, FLEET, signal);
  await stack.publish({ nats: { url: stack.natsUrl('admin') } });
  const store = new RequestStore(bus, STORE);
  const logsDir = path.join(stateDir, 'logs');
  const processes = { pids, services, kubeconfigs, logsDir };
  return { stack, kube, user, store, history, apiProxy, natsProxies, interferences, ...processes };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
