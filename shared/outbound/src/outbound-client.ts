import { readFile } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import type { HttpAnswer, HttpCall } from '@reeve/engine';
import { messageOf } from '@reeve/runtime';
import type { Dispatcher } from 'undici';
import { guardedDispatcher, type Proxies, type Trust } from './guarded-dispatcher.ts';
import type { OutboundSettings } from './settings.ts';

export interface OutboundRequest {
  method: 'GET' | 'HEAD' | 'POST';
  url: string;
  headers?: Readonly<Record<string, string>>;
  body?: string;
  /** PEM certificates to trust instead of the system's. */
  caBundle?: string;
  /** Accepts any certificate. */
  insecureSkipVerify?: boolean;
  /** In the place of `--api-call-timeout`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface OutboundResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  /** The origin that answered, when redirects led away from the one that was asked. */
  redirectedTo?: string;
}

/** A request that was refused, or got no whole answer. */
export class OutboundError extends Error {
  override name = 'OutboundError';
}

const MAX_CA_BUNDLES = 32;

/** The header for a URL's user and password, if it has any. */
export function credentialsIn(url: string): Record<string, string> {
  const { username, password } = URL.canParse(url) ? new URL(url) : { username: '', password: '' };
  if (username + password === '') return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}

/** The one way in which a policy reaches a service outside the API server. */
export class OutboundClient {
  readonly #settings: OutboundSettings;
  readonly #proxies: Proxies | undefined;
  readonly #dispatchers = new Map<string, Promise<Dispatcher>>();

  constructor(settings: OutboundSettings, proxies?: Proxies) {
    this.#settings = settings;
    this.#proxies = proxies;
  }

  /** Serves as `Lookups.http`. It rejects only when `signal` aborts, or the install's token cannot be read. */
  readonly http = async (call: HttpCall, signal?: AbortSignal): Promise<HttpAnswer> => {
    if (call.namespaced && !this.#settings.allowHttpInNamespacedPolicies) {
      return {
        problem: 'http calls are not allowed in namespaced policies: set --allow-http-in-namespaced-policies to enable',
      };
    }
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const headers = await this.#headersOf(call);
    return this.send({ method: call.method, url: call.url, caBundle: call.caBundle, headers, body, signal }).then(
      (response) => ({ status: response.status, body: response.body.toString() }),
      (error: OutboundError) => {
        signal?.throwIfAborted();
        return { problem: error.message };
      },
    );
  };

  /** Resolves for any status, and rejects with an `OutboundError`. A redirect to another origin drops credentials. */
  async send(request: OutboundRequest): Promise<OutboundResponse> {
    const { method, url, headers, body, caBundle = '', insecureSkipVerify = false } = request;
    const { timeoutMs = this.#settings.apiCallTimeout } = request;
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new OutboundError('invalid URL: not http or https');
    if (caBundle !== '' && !caBundle.includes('-----BEGIN CERTIFICATE-----')) {
      throw new OutboundError('failed to parse PEM CA bundle');
    }
    const { origin, pathname, search } = new URL(url);
    const deadline = AbortSignal.timeout(timeoutMs);
    const signal = request.signal ? AbortSignal.any([deadline, request.signal]) : deadline;
    try {
      const dispatcher = await this.#dispatcherFor({ caBundle, insecureSkipVerify });
      const response = await dispatcher.request({ origin, path: pathname + search, method, headers, body, signal });
      const content = Buffer.from(await response.body.arrayBuffer());
      const answerer = (response.context as { history?: URL[] } | null)?.history?.at(-1)?.origin ?? origin;
      const redirection = answerer !== origin && { redirectedTo: answerer };
      return { status: response.statusCode, headers: response.headers, body: content, ...redirection };
    } catch (cause) {
      const reason = deadline.aborted ? `no answer from ${origin} within ${timeoutMs} ms` : this.#reasonOf(cause);
      throw new OutboundError(reason, { cause });
    }
  }

  async #headersOf(call: HttpCall): Promise<Record<string, string>> {
    const given = Object.entries(call.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
    const headers = {
      ...(call.body !== undefined && { 'content-type': 'application/json' }),
      ...credentialsIn(call.url),
      // With a Host of its own, a call could reach any site that shares an address with an allowed one.
      ...Object.fromEntries(given.filter(([name]) => name !== 'host')),
    };
    const tokenFile = this.#settings.apiCallTokenFile;
    if (!call.identify || !tokenFile || 'authorization' in headers) return headers;
    // Read each time, since the kubelet rotates it.
    return { ...headers, authorization: `Bearer ${(await readFile(tokenFile, 'utf8')).trim()}` };
  }

  #dispatcherFor(trust: Trust): Promise<Dispatcher> {
    const key = `${trust.insecureSkipVerify} ${trust.caBundle}`;
    let dispatcher = this.#dispatchers.get(key);
    if (!dispatcher) {
      // A dropped dispatcher finishes its calls, and its idle connections time out.
      if (this.#dispatchers.size === MAX_CA_BUNDLES) this.#dispatchers.clear();
      dispatcher = guardedDispatcher(this.#settings, trust, this.#proxies);
      this.#dispatchers.set(key, dispatcher);
    }
    return dispatcher;
  }

  #reasonOf(error: unknown): string {
    if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
    if ((error as NodeJS.ErrnoException).code !== 'UND_ERR_RES_EXCEEDED_MAX_SIZE') return messageOf(error);
    return `response length must be less than max allowed response length of ${this.#settings.maxApiCallResponseLength}`;
  }
}
