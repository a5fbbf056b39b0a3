import { once } from 'node:events';
import net, { type AddressInfo, type Socket } from 'node:net';

/** A loopback proxy that can delay, hold and break the connections to one port. */
export async function startTcpProxy(targetPort: number) {
  const sockets = new Set<Socket>();

  function relay(from: Socket, to: Socket): void {
    let sent = Promise.resolve();
    const inTurn = (act: () => void): void => {
      const dueAt = performance.now() + proxy.delayMs;
      sent = sent.then(async () => {
        const waitMs = dueAt - performance.now();
        if (waitMs > 0) await new Promise((resolve) => setTimeout(resolve, waitMs).unref());
        act();
      });
    };
    sockets.add(from);
    from.on('error', () => undefined);
    from.on('data', (chunk) => inTurn(() => to.write(chunk)));
    from.on('close', () => {
      sockets.delete(from);
      inTurn(() => to.destroySoon());
    });
  }

  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    relay(client, upstream);
    relay(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxy = {
    port: (server.address() as AddressInfo).port,
    /** In each direction. Bytes keep their order, and arrive even if their sender has given up meanwhile. */
    delayMs: 0,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close() {
      server.close();
      proxy.cut();
    },
  };
  return proxy;
}

export type TcpProxy = Awaited<ReturnType<typeof startTcpProxy>>;
