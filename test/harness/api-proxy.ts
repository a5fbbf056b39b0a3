import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { base64 } from './objects.ts';
import type { Stack } from './stack.ts';

/** Answers a request itself, or calls `forward`, now or later. */
export type Interference = (request: IncomingMessage, response: ServerResponse, forward: () => void) => void;

export const passThrough: Interference = (_request, _response, forward) => forward();

/** A loopback proxy in front of a stack's API server, with an admin's kubeconfig that points at it. */
export async function startApiProxy(stack: Stack) {
  const { url, caFile, token } = stack.file.apiServer;
  const identity = { commonName: 'proxy', lifetimeMs: 86_400_000 };
  const authority = await createAuthority({ ...identity, commonName: 'proxy CA' });
  const { certificate: cert, key } = await issueCertificate(authority, { ...identity, ipAddresses: ['127.0.0.1'] });
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(caFile) });

  const server = https.createServer({ cert, key }, (request, response) =>
    proxy.interfere(request, response, () => {
      const { method, headers } = request;
      const upstream = https.request(url + request.url, { method, headers, agent }, (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        pipeline(answer, response, () => undefined);
      });
      request.pipe(upstream.on('error', () => response.destroy()));
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': base64(authority.certificate) };
  const proxy = {
    kubeconfig: path.join(stack.stateDir, `proxy-${port}.kubeconfig`),
    interfere: passThrough,
    /** Breaks every open connection, watches included. */
    cut: () => server.closeAllConnections(),
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'proxy',
    clusters: [{ name: 'proxy', cluster }],
    users: [{ name: 'proxy', user: { token } }],
    contexts: [{ name: 'proxy', context: { cluster: 'proxy', user: 'proxy' } }],
  };
  await writeFile(proxy.kubeconfig, JSON.stringify(kubeconfig));
  return proxy;
}
