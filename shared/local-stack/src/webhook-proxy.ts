import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import { LOOPBACK } from './ports.ts';
import { answersOk } from './probes.ts';

export interface WebhookReplica {
  port: number;
  readyUrl: string;
}

/** macOS allows 104 bytes and Linux 108, with the terminator. */
const MAX_SOCKET_PATH_BYTES = 103;
/**
 * A quick pass first, so that a frozen replica barely delays a connection; then ever more patient ones. Kubernetes does
 * not drop a busy replica for one slow probe, so the last outlasts any webhook's timeout.
 */
const PROBE_TIMEOUTS_MS = [100, 2_000, 30_000];

/**
 * Stands in for kube-proxy: the API server's calls to a Service arrive on a Unix socket as `CONNECT host:port`, and
 * each goes to a ready replica of that host. It never dials the address that it was asked for.
 */
export class WebhookProxy {
  readonly socketPath: string;
  readonly #leftover: string;
  readonly #routes = new Map<string, { replicas: WebhookReplica[]; turn: number }>();
  readonly #sockets = new Set<Duplex>();
  readonly #server = http
    .createServer((_request, response) => response.writeHead(405).end())
    .on('connection', (client) => this.#track(client))
    .on('connect', (request, client, head) => {
      this.#tunnel(request.url ?? '', client, head).catch(() => client.destroy());
    });

  /** Listens in `folder`, or in a private temporary one if that path is too long for a socket. */
  static async start(folder: string): Promise<WebhookProxy> {
    const preferred = path.join(folder, 'egress.sock');
    // Not TMPDIR, which can be just as long.
    const temporary =
      Buffer.byteLength(preferred) > MAX_SOCKET_PATH_BYTES ? await mkdtemp('/tmp/reeve-egress-') : undefined;
    const socketPath = temporary ? path.join(temporary, 'egress.sock') : preferred;
    await rm(socketPath, { force: true });
    const proxy = new WebhookProxy(socketPath, temporary ?? socketPath);
    await once(proxy.#server.listen(socketPath), 'listening');
    return proxy;
  }

  private constructor(socketPath: string, leftover: string) {
    this.socketPath = socketPath;
    this.#leftover = leftover;
  }

  route(host: string, replicas: WebhookReplica[]): void {
    this.#routes.set(host, { replicas: [...replicas], turn: 0 });
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    for (const socket of this.#sockets) socket.destroy();
    await closed;
    await rm(this.#leftover, { recursive: true, force: true });
  }

  async #tunnel(target: string, client: Duplex, head: Buffer): Promise<void> {
    const upstream = await this.#connectToReadyReplica(target.replace(/:\d+$/, ''), client);
    if (!upstream) {
      client.end('HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n', () => client.destroy());
      return;
    }
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    upstream.write(head);
    // A failure in either direction destroys both sockets, which is all that either end needs to know.
    pipeline(client, upstream, () => {});
    pipeline(upstream, client, () => {});
  }

  async #connectToReadyReplica(host: string, client: Duplex): Promise<net.Socket | undefined> {
    const replicas = this.#takeTurn(host);
    for (const timeoutMs of PROBE_TIMEOUTS_MS) {
      for (const { port, readyUrl } of replicas) {
        if (!(await this.#isReady(readyUrl, timeoutMs, client)) || client.destroyed) continue;
        const upstream = this.#track(net.connect({ host: LOOPBACK, port, noDelay: true }));
        const connected = await once(upstream, 'connect').catch(() => false);
        if (connected) return upstream;
      }
    }
    return undefined;
  }

  /** The host's replicas, starting one further along at each call. */
  #takeTurn(host: string): WebhookReplica[] {
    const route = this.#routes.get(host);
    if (!route) return [];
    const first = route.turn++ % route.replicas.length;
    return [...route.replicas.slice(first), ...route.replicas.slice(0, first)];
  }

  async #isReady(readyUrl: string, timeoutMs: number, client: Duplex): Promise<boolean> {
    if (client.destroyed) return false;
    const abandoned = new AbortController();
    const abandon = (): void => abandoned.abort();
    client.once('close', abandon);
    try {
      return await answersOk(readyUrl, { signal: abandoned.signal, timeoutMs });
    } finally {
      client.off('close', abandon);
    }
  }

  #track<T extends Duplex>(socket: T): T {
    this.#sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
  }
}
