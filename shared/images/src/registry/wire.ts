import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { Allowlist, OutboundClient, type OutboundRequest, type OutboundResponse } from '@reeve/outbound';
import { messageOf } from '@reeve/runtime';
import { LRUCache } from 'lru-cache';
import type { ImageSources } from '../images.ts';
import { Refusal } from '../refusal.ts';

export const MAX_RESPONSE_BYTES = 10_000_000;
const MAX_ATTEMPTS = 3;
const FIRST_PAUSE_MS = 100;
const BUSY = [408, 429, 500, 502, 503, 504];
/** How an attempt at TLS ends where only plain HTTP is spoken. A certificate that is not trusted is none of these. */
const NO_TLS = /^(EPROTO|ECONNREFUSED|ECONNRESET|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG))$/;

type Request = Pick<OutboundRequest, 'method' | 'url' | 'headers' | 'body'>;

/** The registry did not answer, or said only that it cannot now. */
class RegistryFault extends Error {
  override name = 'RegistryFault';
  readonly code: string;

  constructor(message: string, code = '') {
    super(message);
    this.code = code;
  }
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

export function headerOf({ headers }: OutboundResponse, name: string): string {
  return [headers[name] ?? []].flat().join(', ');
}

/** `Retry-After` is a number of seconds, or a date. */
function pauseAskedIn(response: OutboundResponse): number | undefined {
  const asked = headerOf(response, 'retry-after');
  const ms = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}

/** HTTP to registries and their token services: proxies, private CAs, time and size limits, and retries. */
export class Wire {
  readonly #sources: ImageSources;
  readonly #direct: OutboundClient;
  readonly #proxied: OutboundClient;
  readonly #plainHosts = new LRUCache<string, true>({ max: 1_000, ttl: 60_000 });
  readonly #observe: (status: string, seconds: number) => void;
  #authorities: string | undefined;

  constructor(sources: ImageSources) {
    this.#sources = sources;
    const { settings, env, metrics } = sources;
    const limits = {
      ...settings,
      httpAllowlist: new Allowlist(''),
      apiCallTimeout: settings.registryTimeout,
      maxApiCallResponseLength: MAX_RESPONSE_BYTES,
    };
    const variable = (name: string): string => env[name] ?? env[name.toLowerCase()] ?? '';
    this.#direct = new OutboundClient(limits);
    this.#proxied = new OutboundClient(limits, {
      httpProxy: variable('HTTP_PROXY'),
      httpsProxy: variable('HTTPS_PROXY'),
      noProxy: variable('NO_PROXY'),
    });
    const durations =
      metrics &&
      metrics.histogram(
        'registry_request_duration_seconds',
        'Requests to image registries, by the class of their status, such as `2xx`; `none` when no answer came',
        ['status'],
      );
    this.#observe = (status, seconds) => durations?.observe({ status }, seconds);
  }

  /** Tries TLS first. With `mayBePlain`, a host that does not speak it is asked over plain HTTP. */
  async get(host: string, path: string, headers: Request['headers'], mayBePlain: boolean): Promise<OutboundResponse> {
    const over = (scheme: string): Promise<OutboundResponse> =>
      this.send({ method: 'GET', url: `${scheme}://${host}${path}`, headers });
    if (mayBePlain && this.#plainHosts.has(host)) return over('http');
    try {
      return await over('https');
    } catch (error) {
      if (!(error instanceof RegistryFault) || !NO_TLS.test(error.code)) throw error;
      if (!mayBePlain && error.code.startsWith('ECONN')) throw error;
      if (!mayBePlain)
        throw new RegistryFault(`${host} does not speak TLS, and plain HTTP needs --allow-insecure-registry`);
      const response = await over('http');
      this.#plainHosts.set(host, true);
      return response;
    }
  }

  /** Resolves for any status that is an answer. A busy server is asked again, if the wait fits within the timeout. */
  async send(request: Request): Promise<OutboundResponse> {
    const deadline = performance.now() + this.#sources.settings.registryTimeout;
    for (let attempt = 1; ; attempt++) {
      const response = await this.#sendOnce(request);
      const { status } = response;
      if (status < 500 && !BUSY.includes(status)) return response;
      const asked = pauseAskedIn(response);
      const pause = asked ?? FIRST_PAUSE_MS * attempt;
      if (attempt === MAX_ATTEMPTS || !BUSY.includes(status) || performance.now() + pause > deadline) {
        const advice = asked ? `, and asks to be left alone for ${Math.ceil(asked / 1000)} s` : '';
        throw new RegistryFault(`the registry ${new URL(request.url).host} answered ${status}${advice}`);
      }
      await sleep(pause);
    }
  }

  async #sendOnce(request: Request): Promise<OutboundResponse> {
    const { registryCaFile } = this.#sources.settings;
    if (registryCaFile) this.#authorities ??= [...rootCertificates, await readFile(registryCaFile, 'utf8')].join('\n');
    const client = isLoopback(request.url) ? this.#direct : this.#proxied;
    const startedAt = performance.now();
    let status = 'none';
    try {
      const response = await client.send({ ...request, caBundle: this.#authorities });
      status = `${Math.floor(response.status / 100)}xx`;
      return response;
    } catch (error) {
      const { host } = new URL(request.url);
      const { code } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
      if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') throw new Refusal(`${host} sent over ${MAX_RESPONSE_BYTES} bytes`);
      throw new RegistryFault(`the registry ${host} could not be reached: ${messageOf(error)}`, String(code));
    } finally {
      this.#observe(status, (performance.now() - startedAt) / 1000);
    }
  }
}
