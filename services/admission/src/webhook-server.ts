import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { parseAdmissionRequest, type AdmissionRequest } from '@reeve/api';
import type { KeyPair } from '@reeve/certificates';
import { isJsonObject } from '@reeve/json';
import { messageOf, type Runtime } from '@reeve/runtime';
import type { Reviewer } from './reviews/answer.ts';

/** The API server takes objects of up to 3 MiB, and a review holds two. */
export const MAX_REVIEW_BYTES = 8 * 2 ** 20;

/** Longer than the API server's, so that it is never the one to find a connection closed. */
const KEEP_ALIVE_MS = 120_000;

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const tooLarge = (): Refusal => new Refusal(413, `an AdmissionReview may take at most ${MAX_REVIEW_BYTES} bytes`);

function readBody(request: IncomingMessage): Promise<string> {
  if (Number(request.headers['content-length']) > MAX_REVIEW_BYTES) return Promise.reject(tooLarge());
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request
      .on('data', (chunk: Buffer) =>
        (size += chunk.length) > MAX_REVIEW_BYTES ? reject(tooLarge()) : chunks.push(chunk),
      )
      .on('end', () => resolve(Buffer.concat(chunks).toString()))
      .on('error', reject);
  });
}

function parseReview(text: string): AdmissionRequest {
  let review: unknown;
  try {
    review = JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may hold a Secret.
    throw new Refusal(400, 'invalid AdmissionReview: the body is not JSON');
  }
  try {
    return parseAdmissionRequest(isJsonObject(review) ? review.request : undefined);
  } catch (error) {
    throw new Refusal(400, messageOf(error));
  }
}

/** Serves AdmissionReviews over TLS, each path by its reviewer. */
export function createWebhookServer(
  serving: KeyPair,
  reviewers: Map<string, Reviewer>,
  { log, metrics }: Runtime,
): Server {
  const reviews = metrics.counter('webhook_reviews_total', 'AdmissionReviews, by path and answer', ['path', 'answer']);
  const duration = metrics.histogram('webhook_review_seconds', 'How long a review took to answer', ['path']);

  async function serve(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const reviewer = reviewers.get(path);
    if (!reviewer) throw new Refusal(404, `no such webhook: try ${[...reviewers.keys()].join(', ')}`);
    if (request.method !== 'POST') throw new Refusal(405, 'a webhook takes an AdmissionReview by POST');
    const review = parseReview(await readBody(request));
    const startedAt = performance.now();
    const answer = await reviewer(review);
    duration.observe({ path }, (performance.now() - startedAt) / 1000);
    reviews.inc({ path, answer: answer.allowed ? 'allowed' : 'denied' });
    const body = JSON.stringify({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: review.uid, ...answer },
    });
    response
      .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
      .end(body);
  }

  return createServer(
    { cert: serving.certificate, key: serving.key, keepAliveTimeout: KEEP_ALIVE_MS },
    (request, response) => {
      const path = request.url?.split('?', 1)[0] ?? '';
      serve(path, request, response).catch((error: unknown) => {
        // The API server treats any status but 200 as the webhook's failure, and applies its failurePolicy.
        const status = error instanceof Refusal ? error.status : 500;
        reviews.inc({ path: reviewers.has(path) ? path : 'other', answer: status === 500 ? 'error' : 'malformed' });
        log[status === 500 ? 'error' : 'warn']({ status, problem: messageOf(error) }, 'could not review a request');
        // The rest of an unread body is discarded. Closing instead would break the sender's pipe before it has read why.
        response.writeHead(status, { 'content-type': 'text/plain' }).end(`${messageOf(error)}\n`);
      });
    },
  );
}
