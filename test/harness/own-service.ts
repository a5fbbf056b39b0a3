import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { REEVE, type Stack } from './stack.ts';

/** A loopback server that accepts connections and never answers. */
export async function silentServer(): Promise<{ server: Server; port: number }> {
  const server = createServer((socket) => socket.on('error', () => undefined).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

export async function unusedPort(): Promise<number> {
  const { server, port } = await silentServer();
  await once(server.close(), 'close');
  return port;
}

/** `reeve run SERVICE` against the stack, as a child of the test and so with an exit code that the test can see. */
export async function runOwnService(stack: Stack, service: string, env?: Record<string, string>) {
  const [httpPort, webhookPort] = await Promise.all([unusedPort(), unusedPort()]);
  const child = spawn(process.execPath, [REEVE, 'run', service], {
    env: {
      REEVE_KUBECONFIG: stack.file.kubeconfig,
      REEVE_NATS_URL: stack.file.nats!.url,
      REEVE_LISTEN_HOST: '127.0.0.1',
      REEVE_HTTP_PORT: String(httpPort),
      REEVE_WEBHOOK_PORT: String(webhookPort),
      REEVE_API_PORT: '0',
      ...env,
    },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const closed = once(child, 'close');
  return {
    http: `http://127.0.0.1:${httpPort}`,
    webhook: `https://127.0.0.1:${webhookPort}`,
    pid: child.pid!,
    output: () => output,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    /** Resolves once the process has ended. Safe to call again. */
    async stop(signal: NodeJS.Signals) {
      child.kill(signal);
      const [code, endedBy] = await closed;
      return { code, signal: endedBy };
    },
  };
}
