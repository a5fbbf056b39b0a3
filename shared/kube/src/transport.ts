import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '@reeve/json';
import type { Connection } from './connection.ts';
import { hasStatus, KubeError } from './errors.ts';
import { RateLimiter, type RateLimit } from './rate-limiter.ts';

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  body?: Json;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
}

export interface TransportOptions extends RateLimit {
  /** Also the default field manager of what is written. */
  userAgent: string;
  onResponse?(method: string, status: number): void;
}

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_RESENDS = 5;

/** `node:stream/consumers` would make an iterator and a decoder for each answer, which shows in a fan-out. */
function text(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk));
    finished(response, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks).toString())));
  });
}

async function refusalOf(response: IncomingMessage): Promise<KubeError> {
  const body = await text(response);
  const isJson = response.headers['content-type']?.startsWith('application/json');
  const retryAfterMs = Number(response.headers['retry-after']) * 1000 || undefined;
  return new KubeError(response.statusCode ?? 0, isJson ? JSON.parse(body) : body, retryAfterMs);
}

/** JSON requests within one rate limit. Anything but a 2xx answer becomes a `KubeError`. */
export class Transport {
  readonly #connection: Connection;
  readonly #options: TransportOptions;
  readonly #limiter: RateLimiter;

  constructor(connection: Connection, options: TransportOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#limiter = new RateLimiter(options);
  }

  /** The same connections, under a rate limit of its own. */
  withOwnBudget(): Transport {
    return new Transport(this.#connection, this.#options);
  }

  /** `beforeSend` runs after any wait, just before the request leaves, and may throw to stop it. */
  async send(request: ApiRequest, beforeSend?: () => void): Promise<Json> {
    const turnMs = this.#limiter.reserve(performance.now());
    if (turnMs > 0) {
      await sleep(turnMs, undefined, { signal: request.signal }).catch((error: unknown) => {
        this.#limiter.release();
        throw error;
      });
    }
    for (let resends = 0, waitMs = 0; ; resends++) {
      if (waitMs > 0) await sleep(waitMs, undefined, { signal: request.signal });
      beforeSend?.();
      try {
        return JSON.parse(await text(await this.#open(request, REQUEST_TIMEOUT_MS))) as Json;
      } catch (error) {
        // A 429 was not acted on, and a read is harmless: the server may have closed an idle connection as it was sent.
        const dropped = request.method === 'GET' && (error as NodeJS.ErrnoException).code === 'ECONNRESET';
        if (resends === MAX_RESENDS || !(dropped || hasStatus(error, 429))) throw error;
        waitMs = error instanceof KubeError ? (error.retryAfterMs ?? 1_000) : 0;
      }
    }
  }

  /** For a watch: no rate limit and no deadline. */
  stream(request: ApiRequest): Promise<IncomingMessage> {
    return this.#open(request, 0);
  }

  async #open(request: ApiRequest, idleTimeoutMs: number): Promise<IncomingMessage> {
    const { method, path, signal, accept = 'application/json', contentType = 'application/json' } = request;
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const content = body && { 'content-type': contentType, 'content-length': Buffer.byteLength(body) };
    const headers = { accept, 'user-agent': this.#options.userAgent, ...content };
    const response = await this.#connection.open({ method, path, headers, body, signal, idleTimeoutMs });
    const status = response.statusCode ?? 0;
    this.#options.onResponse?.(method, status);
    if (status >= 300) throw await refusalOf(response);
    return response;
  }
}
