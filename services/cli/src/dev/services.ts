import type { Controller, InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';
import type { LocalStack } from '@reeve/local-stack';
import type { DevOptions } from './command.ts';
import { tokenFor, webhookHost } from './install.ts';

/** The file with which this program was started. */
const ENTRY = process.argv[1] ?? '';

interface Launch {
  name: string;
  service: string;
  controller: Controller;
}

function launchesFor({ workers }: DevOptions): Launch[] {
  return [
    { name: 'admission', service: 'admission', controller: 'admission' },
    { name: 'reconciler', service: 'reconciler', controller: 'background' },
    ...Array.from({ length: workers }, (_, index): Launch => ({
      name: `worker-${index}`,
      service: 'worker',
      controller: 'background',
    })),
  ];
}

/** Runs each service as its own process, under its own ServiceAccount. Resolves when all are ready. */
export async function startServices(
  stack: LocalStack,
  kube: KubeClient,
  names: InstallNames,
  options: DevOptions,
): Promise<void> {
  async function launch({ name, service, controller }: Launch): Promise<void> {
    const token = await tokenFor(kube, names.namespace, names.serviceAccounts[controller]);
    const httpPort = await stack.freePort();
    const webhookPort = service === 'admission' ? await stack.freePort() : undefined;
    const http = `http://127.0.0.1:${httpPort}`;
    const env = {
      ...process.env,
      REEVE_INSTALL_NAME: names.install,
      REEVE_RECONCILE_PERIOD: `${options.reconcilePeriod}ms`,
      REEVE_KUBECONFIG: await stack.writeKubeconfig(name, token),
      REEVE_NATS_URL: stack.natsUrl(service),
      REEVE_LISTEN_HOST: '127.0.0.1',
      REEVE_HTTP_PORT: String(httpPort),
      REEVE_WEBHOOK_PORT: webhookPort?.toString(),
    };
    const addresses = webhookPort ? { http, webhook: `https://127.0.0.1:${webhookPort}` } : { http };
    if (webhookPort) stack.routeWebhook(webhookHost(names), [{ port: webhookPort, readyUrl: `${http}/readyz` }]);
    stack.supervise({ name, command: process.execPath, args: [ENTRY, 'run', service], env, addresses });
    await stack.waitUntilReady(name, `${http}/readyz`);
  }
  await Promise.all(launchesFor(options).map(launch));
}
