import type { PortPool } from '../ports.ts';
import { answersOk, greetsAsNats, type ProbeOptions } from '../probes.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { loadSecrets } from '../secrets.ts';
import type { StateDir } from '../state-dir.ts';
import { configureEtcd } from './etcd.ts';
import { configureKubernetes, type Kubernetes } from './kubernetes.ts';
import { checkNatsUsers, configureNats, type Nats, type NatsPermissions } from './nats.ts';

export interface ServerOptions {
  programs: Record<'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'nats-server', string>;
  env: NodeJS.ProcessEnv;
  /** NATS users to create, each with a random password that is kept in the state folder. */
  natsUsers: Record<string, NatsPermissions>;
  /** More than the default of one form a cluster. */
  natsNodes?: number;
}

export interface Ground {
  state: StateDir;
  ports: PortPool;
  supervisor: Supervisor;
  egressSocket: string;
  signal: AbortSignal;
}

export interface Servers {
  kubernetes: Kubernetes;
  nats: Nats;
  /** Waits for a process to answer 200 at a URL, trusting the stack's own authority. */
  waitUntilReady: (name: string, url: string) => Promise<void>;
}

const READY_TIMEOUT_MS = 120_000;
const PROBE_TIMEOUT_MS = 5000;

/** Starts the control plane and NATS, and waits until they work. On failure, the caller stops the supervisor. */
export async function startServers(options: ServerOptions, ground: Ground): Promise<Servers> {
  const { programs, env, natsUsers, natsNodes = 1 } = options;
  const { state, ports, supervisor, egressSocket, signal } = ground;
  const dataDir = state.data;
  const natsUserNames = checkNatsUsers(natsUsers);
  const run = (name: keyof typeof programs, args: string[]): void =>
    supervisor.run({ name, command: programs[name], args, env }, 'server');

  const etcdPorts = { clientPort: await ports.take(), peerPort: await ports.take() };
  const etcd = await configureEtcd({ command: programs.etcd, dataDir, env, signal, ...etcdPorts });
  supervisor.run(etcd, 'storage');

  const secrets = await loadSecrets(dataDir, natsUserNames);
  const port = await ports.take();
  const { kubeconfig } = state;
  const kubernetes = configureKubernetes({ dataDir, secrets, port, etcdUrl: etcd.url, egressSocket, kubeconfig });
  const nats = await configureNats({ dataDir, secrets, ports, nodes: natsNodes, users: natsUsers });
  run('kube-apiserver', kubernetes.apiServerArgs);
  for (const { name, args } of nats.nodes)
    supervisor.run({ name, command: programs['nats-server'], args, env }, 'storage');

  const probe: ProbeOptions = { timeoutMs: PROBE_TIMEOUT_MS, signal, ca: secrets.serverAuthority };
  const waitUntil = (name: string, isReady: () => Promise<boolean>): Promise<void> =>
    supervisor.waitUntil(name, isReady, { timeoutMs: READY_TIMEOUT_MS, signal });
  const waitUntilReady = (name: string, url: string): Promise<void> => waitUntil(name, () => answersOk(url, probe));
  const { url, token } = kubernetes.apiServer;

  // One after another, so that an error names the process at fault, and not one that depends on it.
  for (const node of nats.nodes) await waitUntil(node.name, () => greetsAsNats(node.port, probe));
  await waitUntilReady('etcd', `${etcd.url}/health`);
  await waitUntil('kube-apiserver', () => answersOk(`${url}/readyz`, { ...probe, token }));
  run('kube-controller-manager', kubernetes.controllerManagerArgs);
  // Its first piece of work, without which no Pod is admitted.
  const defaultAccount = `${url}/api/v1/namespaces/default/serviceaccounts/default`;
  await waitUntil('kube-controller-manager', () => answersOk(defaultAccount, { ...probe, token }));

  return { kubernetes, nats, waitUntilReady };
}
