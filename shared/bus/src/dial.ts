import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import type { ConnectionOptions, NatsConnection } from 'nats';
import { NatsConnectionImpl, setTransportFactory } from 'nats/lib/nats-base-client/internal_mod.js';
import { nodeResolveHost, NodeTransport } from 'nats/lib/src/node_transport.js';

/**
 * The client's own transport leaves its socket open when a handshake times out. Against a frozen server that leaks a
 * socket at each attempt, and the process can never exit.
 */
class ClosingTransport extends NodeTransport {
  override async dial({ hostname, port }: { hostname: string; port: number }): Promise<Socket> {
    this.socket = createConnection({ host: hostname, port, noDelay: true });
    await once(this.socket, 'connect');
    return this.socket;
  }

  /** The client writes after every microtask. One write for each turn of the event loop spares both ends most system calls. */
  override send(frame: Uint8Array): void {
    const { socket } = this;
    if (socket?.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    super.send(frame);
  }

  override close(error?: Error): Promise<void> {
    this.socket?.uncork();
    if (!this.connected) this.socket?.destroy();
    return super.close(error);
  }
}

/** The client's `connect`, but an attempt that fails leaves nothing open. */
export function dial(options: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new ClosingTransport(), dnsResolveFn: nodeResolveHost });
  return NatsConnectionImpl.connect(options);
}
