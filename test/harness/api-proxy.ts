import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import type { StackFile } from '@reeve/local-stack';
import { base64 } from './objects.ts';

/** Sends the request on. `onStatus` hears the server's answer before the client does. */
export type Forward = (onStatus?: (status: number) => void) => void;

/** Answers a request itself, or calls `forward`, now or later. */
export type Interference = (request: IncomingMessage, response: ServerResponse, forward: Forward) => void;

export const passThrough: Interference = (_request, _response, forward) => forward();

/** A loopback proxy in front of a stack's API server, and kubeconfigs in `folder` that point at it. */
export async function startApiProxy({ url, caFile }: StackFile['apiServer'], folder: string) {
  const identity = { commonName: 'proxy', lifetimeMs: 86_400_000 };
  const authority = await createAuthority({ ...identity, commonName: 'proxy CA' });
  const { certificate: cert, key } = await issueCertificate(authority, { ...identity, ipAddresses: ['127.0.0.1'] });
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(caFile) });

  const server = https.createServer({ cert, key }, (request, response) =>
    proxy.interfere(request, response, (onStatus) => {
      const { method, headers } = request;
      const upstream = https.request(url + request.url, { method, headers, agent }, (answer) => {
        onStatus?.(answer.statusCode!);
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        pipeline(answer, response, () => undefined);
      });
      pipeline(request, upstream, () => undefined);
      upstream.on('error', () => response.destroy());
    }),
  );
  // The API server keeps an idle connection for longer than any client does.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': base64(authority.certificate) };
  const proxy = {
    interfere: passThrough,
    /** Resolves with the file's path. */
    async writeKubeconfig(name: string, token: string): Promise<string> {
      const file = path.join(folder, `${name}-by-${port}.kubeconfig`);
      const kubeconfig = {
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': 'proxy',
        clusters: [{ name: 'proxy', cluster }],
        users: [{ name: 'proxy', user: { token } }],
        contexts: [{ name: 'proxy', context: { cluster: 'proxy', user: 'proxy' } }],
      };
      await writeFile(file, JSON.stringify(kubeconfig));
      return file;
    },
    /** Breaks every open connection, watches included. */
    cut: () => server.closeAllConnections(),
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}

export type ApiProxy = Awaited<ReturnType<typeof startApiProxy>>;
