import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import type { Forward } from '../harness/api-proxy.ts';
import { NAMESPACE, type ReeveWrite } from './evidence.ts';
import { configMapsIn } from './user-client.ts';

const CONFIG_MAP_PATH = new RegExp(`^${configMapsIn(NAMESPACE)}(?:/([^?]+))?(?:\\?|$)`);
const VERBS: Record<string, ReeveWrite['verb']> = { POST: 'create', PUT: 'update', PATCH: 'update', DELETE: 'delete' };

const identity = z.object({ name: z.string(), uid: z.string(), resourceVersion: z.string() }).partial().default({});
const bodySchema = z.object({ metadata: identity, preconditions: identity });

function noteBody(write: ReeveWrite, body: string): void {
  const { metadata, preconditions } = bodySchema.parse(JSON.parse(body || '{}'));
  write.name = metadata.name ?? write.name;
  write.blind = write.verb !== 'create' && !(metadata.resourceVersion ?? preconditions.uid);
}

/** Like `forward`, but notes in `log` a write of one of the workload's ConfigMaps. */
export function logging(log: ReeveWrite[], by: string, request: IncomingMessage, forward: Forward): Forward {
  const [path, name = ''] = CONFIG_MAP_PATH.exec(request.url!) ?? [];
  const verb = VERBS[request.method!];
  if (!path || !verb) return forward;
  return (onStatus) => {
    const write: ReeveWrite = { at: Date.now(), by, verb, name };
    forward((status) => {
      write.status = status;
      onStatus?.(status);
    });
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      noteBody(write, Buffer.concat(chunks).toString());
      log.push(write);
    });
  };
}
