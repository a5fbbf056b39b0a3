import { natsPermissions, type InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';
import type { LocalStack, WebhookReplica } from '@reeve/local-stack';
import { tokenFor, webhookHost } from './install.ts';

export const SERVER_PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'nats-server'] as const;
/** Each service's own, and an `admin` who may do anything. */
export const NATS_USERS = { admin: {}, ...natsPermissions };

/** Which processes to run, and how. */
export interface Fleet {
  /** The file of the `reeve` command. */
  entry: string;
  env: NodeJS.ProcessEnv;
  workers: number;
  replicas: number;
  advisory: boolean;
  reconcilePeriod: number;
}

export type ServiceUrls = { console: string; constraints: string };

interface Launch {
  name: string;
  service: string;
  account: string;
}

function launchesFor({ workers, replicas, advisory }: Fleet, names: InstallNames): Launch[] {
  const { admission, background } = names.serviceAccounts;
  const several = (service: string, account: string, count: number): Launch[] =>
    Array.from({ length: count }, (_, index) => ({
      name: index > 0 || service === 'worker' ? `${service}-${index}` : service,
      service,
      account,
    }));
  return [
    ...several('admission', admission, replicas),
    ...several('reconciler', background, replicas),
    ...several('reports', names.serviceAccounts.reports, replicas),
    ...several('cleanup', names.serviceAccounts.cleanup, replicas),
    ...several('constraints', names.serviceAccounts.constraints, replicas),
    ...several('advisory', names.advisory.serviceAccount, advisory ? replicas : 0),
    ...several('console', names.console.serviceAccount, 1),
    ...several('worker', background, workers),
  ];
}

/** Runs each service as its own process, under its own ServiceAccount. Resolves when all are ready, with the URLs of the console and of the constraints API. */
export async function startServices(
  stack: LocalStack,
  kube: KubeClient,
  names: InstallNames,
  fleet: Fleet,
): Promise<ServiceUrls> {
  const consolePort = await stack.freePort();
  const firstApiPort = await stack.freePort();
  const webhooks = new Map([
    ['admission', { host: webhookHost(names), replicas: [] as WebhookReplica[] }],
    ['advisory', { host: webhookHost(names.advisory), replicas: [] }],
  ]);
  async function launch({ name, service, account }: Launch): Promise<void> {
    const token = await tokenFor(kube, names.namespace, account);
    const httpPort = await stack.freePort();
    const webhook = webhooks.get(service);
    const webhookPort = webhook ? await stack.freePort() : undefined;
    const apiPort = name === 'constraints' || service !== 'constraints' ? firstApiPort : await stack.freePort();
    const http = `http://127.0.0.1:${httpPort}`;
    const env = {
      REEVE_ENABLE_POLICY_EXCEPTION: 'true',
      ...fleet.env,
      REEVE_INSTALL_NAME: names.install,
      REEVE_RECONCILE_PERIOD: `${fleet.reconcilePeriod}ms`,
      REEVE_KUBECONFIG: await stack.writeKubeconfig(name, token),
      REEVE_NATS_URL: service in natsPermissions ? stack.natsUrl(service) : undefined,
      REEVE_LISTEN_HOST: '127.0.0.1',
      REEVE_HTTP_PORT: String(httpPort),
      REEVE_CONSOLE_PORT: String(consolePort),
      REEVE_API_PORT: String(apiPort),
      REEVE_WEBHOOK_PORT: webhookPort?.toString(),
      REEVE_ADVISORY_PORT: webhookPort?.toString(),
    };
    const addresses = {
      http,
      ...(webhookPort && { webhook: `https://127.0.0.1:${webhookPort}` }),
      ...(service === 'constraints' && { api: `http://127.0.0.1:${apiPort}` }),
    };
    if (webhook && webhookPort) {
      webhook.replicas.push({ port: webhookPort, readyUrl: `${http}/readyz` });
      stack.routeWebhook(webhook.host, webhook.replicas);
    }
    stack.supervise({ name, command: process.execPath, args: [fleet.entry, 'run', service], env, addresses });
    await stack.waitUntilReady(name, `${http}/readyz`);
  }
  await Promise.all(launchesFor(fleet, names).map(launch));
  return { console: `http://127.0.0.1:${consolePort}`, constraints: `http://127.0.0.1:${firstApiPort}` };
}
