import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { Writable } from 'node:stream';
import { PortForward } from '@kubernetes/client-node/dist/portforward.js';
import { loadConfig, type ClusterAccess } from '@reeve/kube';
import type { Lifetime } from '@reeve/runtime';
import type { WebSocket } from 'ws';
import * as z from 'zod';

export interface PodPort {
  namespace: string;
  pod: string;
  port: number;
}

export interface Forwarding {
  access: ClusterAccess;
  /** Asked for each connection, so that a forward outlives the Pod that it began with. */
  target: () => Promise<PodPort>;
  onError: (error: Error) => void;
}

/** The WebSocket client rejects with an event, which has only the status of a refusal. */
function explain(failure: unknown, { namespace, pod }: PodPort): Error {
  const message = z.object({ message: z.string() }).safeParse(failure).data?.message ?? 'the connection failed';
  const advice = message.endsWith(' 403') ? `: you need "get" and "create" on pods/portforward in ${namespace}` : '';
  return new Error(`cannot port-forward to the Pod ${namespace}/${pod}: ${message}${advice}`, { cause: failure });
}

async function tunnel(socket: Socket, forwarder: PortForward, { target, onError }: Forwarding): Promise<void> {
  const to = await target();
  const complaints = new Writable({
    write(chunk: Buffer, _, done) {
      if (chunk.length > 0) onError(explain({ message: chunk.toString() }, to));
      done();
    },
  });
  const opening = forwarder.portForward(to.namespace, to.pod, [to.port], socket, complaints, socket);
  const channel = (await opening.catch((failure: unknown) => Promise.reject(explain(failure, to)))) as WebSocket;
  channel.on('close', () => socket.end());
  socket.on('close', () => channel.terminate());
  if (socket.destroyed) channel.terminate();
}

/** Listens on a loopback port until the lifetime ends, and carries each connection through the API server. */
export async function forwardPort(forwarding: Forwarding, lifetime: Lifetime): Promise<number> {
  const forwarder = new PortForward(loadConfig(forwarding.access));
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
    tunnel(socket, forwarder, forwarding).catch((error: Error) => {
      if (!lifetime.signal.aborted) forwarding.onError(error);
      socket.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lifetime.onEnd(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}
