import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { Server as TlsServer } from 'node:https';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Lifetime } from './lifetime.ts';
import type { Metrics } from './metrics.ts';
import { messageOf } from './waiting.ts';

export interface Address {
  /** Empty for every interface. */
  host: string;
  port: number;
  /**
   * How long callers get to leave by themselves at the end, being told to with each answer. A POST that crosses the
   * closing of its connection is lost, and the API server does not send it again.
   */
  drainMs?: number;
}

/** Listens until the lifetime ends; requests in progress then finish, and every connection is closed. */
export async function listen(server: Server | TlsServer, address: Address, lifetime: Lifetime): Promise<void> {
  const sockets = new Set<Duplex>();
  let answering = 0;
  server.on('connection', (socket: Duplex) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.prependListener('request', (_: unknown, response: ServerResponse) => {
    if (lifetime.signal.aborted) response.setHeader('connection', 'close');
    answering++;
    response.on('close', () => answering--);
  });
  // To Node, a connection that has yet to send its first request is not idle, and the API server keeps such spares.
  const closeConnections = (): void =>
    answering > 0 ? server.closeIdleConnections() : sockets.forEach((socket) => socket.destroy());

  await once(server.listen(address.port, address.host || undefined), 'listening');
  lifetime.onEnd(async () => {
    if (address.drainMs && sockets.size > 0) await sleep(address.drainMs);
    const closing = setInterval(closeConnections, 20);
    await once(server.close(), 'close');
    clearInterval(closing);
  });
}

/** `/healthz`, `/metrics`, and `/readyz`, which names what `unready` says is missing. */
export function createProbeServer(metrics: Metrics, unready: () => string[]): Server {
  async function answer(path: string): Promise<{ status: number; body: string; type?: string }> {
    switch (path) {
      case '/healthz':
        return { status: 200, body: 'ok\n' };
      case '/readyz': {
        const missing = unready();
        return missing.length === 0
          ? { status: 200, body: 'ok\n' }
          : { status: 503, body: `waiting for: ${missing.join(', ')}\n` };
      }
      case '/metrics':
        return { status: 200, body: await metrics.registry.metrics(), type: metrics.registry.contentType };
      default:
        return { status: 404, body: 'try /healthz, /readyz or /metrics\n' };
    }
  }
  return createServer((request, response) => {
    void answer(request.url?.split('?')[0] ?? '')
      .catch((error: unknown) => ({ status: 500, body: `${messageOf(error)}\n`, type: undefined }))
      .then(({ status, body, type = 'text/plain' }) => response.writeHead(status, { 'content-type': type }).end(body));
  });
}
