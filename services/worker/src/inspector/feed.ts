import { randomBytes, timingSafeEqual } from 'node:crypto';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { InspectionEvent } from '@reeve/machines';
import { listen, type Lifetime } from '@reeve/runtime';
import { statelyObserver } from './observer.ts';

const STATELY = 'https://stately.ai';
/** A reader that is further behind is cut off, so that it cannot fill the worker's memory. */
const MAX_UNREAD_BYTES = 8 * 2 ** 20;

/** Stately's inspector runs in a frame, and takes its events as messages once it has said that it is ready. */
const BRIDGE = `<!doctype html>
<title>Reeve in the Stately inspector</title>
<iframe src="${STATELY}/inspect" style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>
<script>
  let feed;
  addEventListener('message', ({ origin, source, data }) => {
    if (origin !== '${STATELY}' || data?.type !== '@statelyai.connected') return;
    feed?.close();
    feed = new EventSource(location.pathname.replace(/[/]?$/, '/events'));
    feed.onmessage = (event) => source.postMessage(JSON.parse(event.data), origin);
  });
</script>`;

export interface InspectorFeed {
  /** Its path is a random token, without which nothing is served. */
  url: string;
  inspect: (event: InspectionEvent) => void;
}

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Serves the feed on loopback, whatever the worker's other ports listen on. A port-forward reaches even that. */
export async function serveInspectorFeed(port: number, lifetime: Lifetime): Promise<InspectorFeed> {
  const readers = new Set<ServerResponse>();
  const token = randomBytes(24).toString('base64url');
  const server = createServer(({ url = '', headers }, response) => {
    // A site whose name was pointed at this machine is told apart by that name.
    if (!/^(127\.0\.0\.1|localhost):\d+$/.test(headers.host ?? ''))
      return void response.writeHead(403).end('use 127.0.0.1\n');
    const [, given = '', resource] = url.split('/');
    if (!isSame(given, token)) return void response.writeHead(403).end("use the URL in the worker's log\n");
    if (resource !== 'events')
      return void response
        .writeHead(200, { 'content-type': 'text/html', 'referrer-policy': 'strict-origin' })
        .end(BRIDGE);
    readers.add(response.on('close', () => readers.delete(response)));
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  });
  await listen(server, { host: '127.0.0.1', port }, lifetime);
  lifetime.onEnd(() => server.closeAllConnections());

  const observe = statelyObserver((event) => {
    for (const reader of readers) {
      if (reader.writableLength > MAX_UNREAD_BYTES) reader.destroy();
      else reader.write(`data: ${JSON.stringify(event)}\n\n`);
    }
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}`,
    inspect: (event) => (readers.size > 0 ? observe(event) : undefined),
  };
}
