import { readFileSync } from 'node:fs';
import https from 'node:https';
import type { StackFile } from '@reeve/local-stack';
import { inParallel } from '../harness/until.ts';

const WIDTH = 16;

/** The floor: one POST for each object, 16 at a time, over keep-alive connections. Resolves with the seconds taken. */
export async function postAll(
  apiServer: StackFile['apiServer'],
  posts: { path: string; body: object }[],
): Promise<number> {
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(apiServer.caFile) });
  const headers = { authorization: `Bearer ${apiServer.token}`, 'content-type': 'application/json' };
  const post = ({ path, body }: (typeof posts)[number]) =>
    new Promise<void>((resolve, reject) => {
      const request = https.request(apiServer.url + path, { method: 'POST', agent, headers }, (response) => {
        response
          .resume()
          .on('end', () =>
            response.statusCode === 201 ? resolve() : reject(new Error(`${path}: ${response.statusCode}`)),
          );
      });
      request.on('error', reject).end(JSON.stringify(body));
    });
  const startedAt = performance.now();
  await inParallel(posts.length, WIDTH, (index) => post(posts[index]!));
  agent.destroy();
  return (performance.now() - startedAt) / 1000;
}
