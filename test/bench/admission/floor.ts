import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { unusedPort } from '../../harness/own-service.ts';
import { sendReviews, type LoadFigures, type Review } from './review-load.ts';

/** The same load on a Node HTTPS server that only parses the reviews. */
export async function measureFloor(reviews: Review[], seconds: number): Promise<LoadFigures> {
  const [servername, lifetimeMs] = ['floor', 86_400_000];
  const authority = await createAuthority({ commonName: 'floor CA', lifetimeMs });
  const pair = await issueCertificate(authority, { commonName: servername, dnsNames: [servername], lifetimeMs });
  const port = await unusedPort();
  const env = { ...process.env, CERTIFICATE: pair.certificate, KEY: pair.key, PORT: String(port) };
  const server = fork(path.join(import.meta.dirname, 'parse-only-server.ts'), { env });
  try {
    await once(server, 'message');
    const webhook = { url: `https://127.0.0.1:${port}/`, ca: authority.certificate, servername, pid: server.pid! };
    const allAllowed = reviews.map(({ body }) => ({ body, allowed: true }));
    return await sendReviews(webhook, allAllowed, seconds);
  } finally {
    server.kill();
  }
}
