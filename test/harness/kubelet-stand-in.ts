import { once } from 'node:events';
import { createServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import type { KeyPair } from '@reeve/certificates';
import { WebSocketServer } from 'ws';

/**
 * The kubelet's side of a WebSocket port-forward, on loopback. A frame's first byte is its channel, 0 for data and 1
 * for errors, and each channel opens with the port. `routes` gives the local port for each `NAMESPACE/POD:PORT`.
 */
export async function startKubeletStandIn({ certificate, key }: KeyPair, routes: Map<string, number>) {
  const server = createServer({ cert: certificate, key });
  const sockets = new WebSocketServer({ server, handleProtocols: () => 'v4.channel.k8s.io' });
  sockets.on('connection', (socket, request) => {
    const url = new URL(request.url!, 'https://kubelet');
    const port = Number(url.searchParams.get('port'));
    const send = (channel: number, data: Uint8Array) => socket.send(Buffer.concat([Buffer.of(channel), data]));
    for (const channel of [0, 1]) send(channel, Buffer.of(port & 255, port >> 8));
    const target = routes.get(`${url.pathname.replace('/portForward/', '')}:${port}`);
    if (!target) {
      send(1, Buffer.from(`nothing listens on ${port}`));
      return socket.close();
    }
    const upstream = connect(target, '127.0.0.1');
    upstream.on('data', (data) => send(0, data)).on('close', () => socket.close());
    upstream.on('error', () => socket.close());
    socket.on('message', (frame: Buffer) => frame[0] === 0 && upstream.write(frame.subarray(1)));
    socket.on('close', () => upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
