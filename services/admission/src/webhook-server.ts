import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { parseAdmissionRequest, type AdmissionRequest } from '@reeve/api';
import type { KeyPair } from '@reeve/certificates';
import { isJsonObject } from '@reeve/json';
import { messageOf, type Runtime } from '@reeve/runtime';
import type { Answer, Endpoint } from '@reeve/webhooks';
import { ReviewMeters, type ReviewMeter } from './results/review-meters.ts';

/** The API server takes objects of up to 3 MiB, and a review holds two. */
export const MAX_REVIEW_BYTES = 8 * 2 ** 20;

/** Longer than the API server's, so that it is never the one to find a connection closed. */
const KEEP_ALIVE_MS = 120_000;
/** A path can name fifty policies of 253 characters. */
const MAX_HEADER_BYTES = 64 * 2 ** 10;
const MAX_KNOWN_URLS = 10_000;
const DEFAULT_TIMEOUT_SECONDS = 10;
/** Of the caller's timeout, the part that lookups may take. The rest is for an answer that names the slow one. */
const LOOKUP_SHARE = 0.75;

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** All that follows from a URL. */
interface Target {
  endpoint: Endpoint;
  withinMs: number;
  meter: ReviewMeter;
}

function readBody(request: IncomingMessage, take: (text: string) => void, fail: (error: unknown) => void): void {
  const tooLarge = (): void => fail(new Refusal(413, `an AdmissionReview may take at most ${MAX_REVIEW_BYTES} bytes`));
  if (Number(request.headers['content-length']) > MAX_REVIEW_BYTES) return tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  request
    .on('data', (chunk: Buffer) => {
      if (size > MAX_REVIEW_BYTES) return;
      if ((size += chunk.length) > MAX_REVIEW_BYTES) tooLarge();
      else chunks.push(chunk);
    })
    .on('end', () => {
      if (size <= MAX_REVIEW_BYTES) take(String(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
    })
    .on('error', fail);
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

function answerReview(text: string, target: Target, response: ServerResponse, fail: (error: unknown) => void): void {
  try {
    const request = parseReview(text);
    const startedAt = performance.now();
    const send = (answer: Answer): void => {
      const review = {
        apiVersion: 'admission.k8s.io/v1',
        kind: 'AdmissionReview',
        response: { uid: request.uid, ...answer },
      };
      const body = JSON.stringify(review);
      response
        .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
        .end(body);
      target.meter(request, answer.allowed, (performance.now() - startedAt) / 1000);
    };
    const answer = target.endpoint.review(request, target.withinMs);
    if (answer instanceof Promise) answer.then(send).catch(fail);
    else send(answer);
  } catch (error) {
    fail(error);
  }
}

/** Serves AdmissionReviews over TLS. A review that needs no lookup is answered in the turn in which its body ends. */
export function createWebhookServer(
  serving: KeyPair,
  endpointAt: (path: string) => Endpoint | undefined,
  { log, metrics }: Pick<Runtime, 'log' | 'metrics'>,
): Server {
  const meters = new ReviewMeters(metrics);
  const targets = new Map<string, Target>();

  function findTarget(url: string): Target | undefined {
    const [path = '', query] = url.split('?', 2);
    const endpoint = endpointAt(path);
    if (!endpoint) return undefined;
    // The API server sends whole seconds.
    const seconds = Number(/\btimeout=(\d{1,2})s/.exec(query ?? '')?.[1]) || DEFAULT_TIMEOUT_SECONDS;
    const target = { endpoint, withinMs: seconds * 1000 * LOOKUP_SHARE, meter: meters.of(endpoint) };
    if (targets.size >= MAX_KNOWN_URLS) targets.clear();
    targets.set(url, target);
    return target;
  }

  function serve(request: IncomingMessage, response: ServerResponse): void {
    const { url = '' } = request;
    const target = targets.get(url) ?? findTarget(url);
    const fail = (error: unknown): void => {
      if (response.headersSent) return;
      // The API server treats any status but 200 as the webhook's failure, and applies its failurePolicy.
      const status = error instanceof Refusal ? error.status : 500;
      meters.countFailure(target?.endpoint, status === 500 ? 'error' : 'malformed');
      log[status === 500 ? 'error' : 'warn']({ status, problem: messageOf(error) }, 'could not review a request');
      // The rest of an unread body is discarded. Closing instead would break the sender's pipe before it has read why.
      response.writeHead(status, { 'content-type': 'text/plain' }).end(`${messageOf(error)}\n`);
    };
    if (!target) fail(new Refusal(404, 'no such webhook: try /validate/fail, /mutate/fail or /vpol/NAME'));
    else if (request.method !== 'POST') fail(new Refusal(405, 'a webhook takes an AdmissionReview by POST'));
    else readBody(request, (text) => answerReview(text, target, response, fail), fail);
  }

  const limits = { keepAliveTimeout: KEEP_ALIVE_MS, maxHeaderSize: MAX_HEADER_BYTES };
  return createServer({ cert: serving.certificate, key: serving.key, ...limits }, serve);
}
