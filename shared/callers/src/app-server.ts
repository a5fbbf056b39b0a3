import { createServer, type Server } from 'node:http';
import { getRequestListener } from '@hono/node-server';

export interface App {
  fetch(request: Request, bindings: object): Response | Promise<Response>;
}

const copyOf = ({ url, method, headers, body }: Request): Request =>
  new Request(url, { method, headers, body, duplex: 'half' });

/**
 * Other services may share the process, so the global Request stays Node's. That cannot copy the adapter's stand-in,
 * which a limit on bodies does to a chunked one.
 */
export function createAppServer(app: App): Server {
  const listener = getRequestListener(
    (request, env) => app.fetch(request.method === 'GET' ? request : copyOf(request), env),
    { overrideGlobalObjects: false },
  );
  return createServer((request, response) => void listener(request, response));
}
