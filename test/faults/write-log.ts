import type { IncomingMessage } from 'node:http';
import type { Forward } from '../harness/api-proxy.ts';
import { NAMESPACE, type ReeveWrite } from './evidence.ts';
import { configMapsIn } from './user-client.ts';

const CONFIG_MAP_PATH = new RegExp(`^${configMapsIn(NAMESPACE)}(?:/([^?]+))?(?:\\?|$)`);

/** Like `forward`, but notes in `log` a creation or deletion of one of the workload's ConfigMaps. */
export function logging(log: ReeveWrite[], by: string, request: IncomingMessage, forward: Forward): Forward {
  const [path, name = ''] = CONFIG_MAP_PATH.exec(request.url!) ?? [];
  if (!path || !['POST', 'DELETE'].includes(request.method!)) return forward;
  return (onStatus) => {
    const write: ReeveWrite = { at: Date.now(), by, verb: request.method === 'POST' ? 'create' : 'delete', name };
    log.push(write);
    forward((status) => {
      write.status = status;
      onStatus?.(status);
    });
    if (write.verb === 'delete') return;
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => (write.name = JSON.parse(Buffer.concat(chunks).toString()).metadata.name));
  };
}
