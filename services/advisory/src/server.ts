import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { parseAdmissionRequest, type AdmissionRequest } from '@reeve/api';
import type { KeyPair } from '@reeve/certificates';
import { ADVISED_RESOURCES } from '@reeve/install';
import { messageOf, type Runtime } from '@reeve/runtime';

export interface Adviser {
  /** Whether the path is the one that the API server calls. */
  isRegistered: (path: string) => boolean;
  advise: (request: AdmissionRequest) => Promise<string[]>;
}

const MAX_REVIEW_BYTES = 2 ** 20;
/** Longer than the API server's, so that it is never the one to find a connection closed. */
const KEEP_ALIVE_MS = 120_000;
const COMPLAINT_GAP_MS = 60_000;
/** The API server writes the request's uid first, so it can be read from a review that is too large to parse. */
const LEADING_UID = /"request":\s*\{\s*"uid":\s*"([\w-]+)"/;

/** The start of the body, and whether that is all of it. The rest is read and discarded. */
async function readBody(request: IncomingMessage): Promise<{ text: string; isWhole: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if (size <= MAX_REVIEW_BYTES) chunks.push(chunk);
    size += chunk.length;
  }
  return { text: Buffer.concat(chunks).toString(), isWhole: size <= MAX_REVIEW_BYTES };
}

function decode(text: string): AdmissionRequest | undefined {
  try {
    return parseAdmissionRequest((JSON.parse(text) as { request?: unknown }).request);
  } catch {
    return undefined;
  }
}

/** Whatever the registration has been made to say, nothing else is passed on. */
function isAdvised({ resource: { group, resource }, subResource }: AdmissionRequest): boolean {
  return (
    !subResource && Object.hasOwn(ADVISED_RESOURCES, group) && ADVISED_RESOURCES[group]?.includes(resource) === true
  );
}

/** Allows every request. Whatever goes wrong, the only effect is that there are no warnings. */
export function createAdvisoryServer(
  serving: KeyPair,
  { isRegistered, advise }: Adviser,
  { log, metrics }: Pick<Runtime, 'log' | 'metrics'>,
): Server {
  const reviews = metrics.counter(
    'advisory_reviews_total',
    'Requests that were `warned` of, were `clean`, were `unreadable`, or were left `unadvised` for want of an answer',
    ['outcome'],
  );
  let complainedAt = -Infinity;

  async function warningsFor(request: AdmissionRequest): Promise<string[]> {
    try {
      const warnings = isAdvised(request) ? await advise(request) : [];
      reviews.inc({ outcome: warnings.length > 0 ? 'warned' : 'clean' });
      return warnings;
    } catch (error) {
      reviews.inc({ outcome: 'unadvised' });
      if (performance.now() - complainedAt < COMPLAINT_GAP_MS) return [];
      complainedAt = performance.now();
      log.warn({ problem: messageOf(error) }, 'got no advice from the constraints service, and so gives no warnings');
      return [];
    }
  }

  async function review(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { text, isWhole } = await readBody(incoming);
    const request = isWhole ? decode(text) : undefined;
    if (!request) reviews.inc({ outcome: 'unreadable' });
    const uid = request?.uid ?? LEADING_UID.exec(text)?.[1] ?? '';
    const warnings = request ? await warningsFor(request) : [];
    const answer = { uid, allowed: true, warnings: warnings.length > 0 ? warnings : undefined };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: answer }));
  }

  function serve(request: IncomingMessage, response: ServerResponse): void {
    const say = (status: number, text: string): void =>
      void response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
    const path = request.url?.split('?')[0] ?? '';
    if (path === '/healthz' || path === '/readyz') say(200, 'ok');
    else if (!isRegistered(path)) say(404, "no such webhook: its path is in the webhook's registration");
    else if (request.method !== 'POST') say(405, 'a webhook takes an AdmissionReview by POST');
    else if (!/^application\/json\b/i.test(request.headers['content-type'] ?? ''))
      say(415, 'an AdmissionReview must be application/json');
    else review(request, response).catch(() => response.destroy());
  }

  return createServer({ cert: serving.certificate, key: serving.key, keepAliveTimeout: KEEP_ALIVE_MS }, serve);
}
