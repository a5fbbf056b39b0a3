import { once } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
// The package's entry point would bring its WebSocket, tar and informer code into every service.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';

export interface ClusterAccess {
  /** Left out: `KUBECONFIG`, then `~/.kube/config`, then the Pod's ServiceAccount. */
  kubeconfig?: string;
  context?: string;
}

/** A bearer token, or a client certificate and its key in PEM. An exec plugin gives one or the other. */
export interface Identity {
  token?: string;
  certificate?: string;
  key?: string;
}

export interface RawRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  signal?: AbortSignal;
  /** The request fails when nothing arrives for this long. */
  idleTimeoutMs?: number;
}

/** Token files rotate and exec plugins expire, so client-node is asked again this often. */
const CREDENTIALS_TTL_MS = 30_000;

export function loadConfig({ kubeconfig, context }: ClusterAccess): KubeConfig {
  const config = new KubeConfig();
  try {
    if (kubeconfig) config.loadFromFile(kubeconfig);
    else config.loadFromDefault();
  } catch (cause) {
    throw new Error(`cannot read the kubeconfig: ${(cause as Error).message}`, { cause });
  }
  if (context) {
    if (!config.getContextObject(context)) throw new Error(`the kubeconfig has no context ${JSON.stringify(context)}`);
    config.setCurrentContext(context);
  }
  return config;
}

/** Keep-alive connections to one API server. client-node supplies the credentials, but would reconnect for each call. */
export class Connection {
  /** The namespace of the kubeconfig's context. */
  readonly namespace: string;
  readonly #config: KubeConfig;
  readonly #server: http.ClientRequestArgs;
  readonly #agents = new Map<string, http.Agent>();
  #credentials: { options: Promise<https.RequestOptions>; expiresAt: number } | undefined;
  #closed = false;

  constructor(access: ClusterAccess) {
    this.#config = loadConfig(access);
    const cluster = this.#config.getCurrentCluster();
    // With no kubeconfig at all, client-node makes up a plain-HTTP cluster that it then refuses to call.
    if (!cluster || (cluster.server.startsWith('http:') && !cluster.skipTLSVerify)) {
      throw new Error('no cluster to talk to: pass --kubeconfig, or set KUBECONFIG');
    }
    this.#server = urlToHttpOptions(new URL(cluster.server));
    this.namespace = this.#config.getContextObject(this.#config.getCurrentContext())?.namespace ?? 'default';
  }

  /** Resolves when the response's headers arrive. */
  async open(request: RawRequest): Promise<IncomingMessage> {
    const { agent, auth, headers } = await this.#currentCredentials();
    if (this.#closed) throw new Error('the connection to the API server is closed');
    const { protocol, hostname, port, path } = this.#server;
    const outgoing = (protocol === 'http:' ? http : https).request({
      hostname,
      port,
      agent,
      auth,
      method: request.method,
      path: path === '/' ? request.path : `${path?.replace(/\/$/, '')}${request.path}`,
      headers: { ...(headers as OutgoingHttpHeaders), ...request.headers },
      signal: request.signal,
      timeout: request.idleTimeoutMs,
    });
    outgoing.on('timeout', () => outgoing.destroy(new Error('the API server did not answer in time')));
    // After the headers, a failure reaches the reader through the response.
    outgoing.on('error', () => undefined);
    const [response] = (await once(outgoing.end(request.body), 'response')) as [IncomingMessage];
    if (response.statusCode === 401) this.#credentials = undefined;
    return response;
  }

  /** What proves who the kubeconfig's user is, for signing in somewhere else. */
  async identity(): Promise<Identity> {
    const { headers, cert, key } = await this.#currentCredentials();
    const token = /^Bearer (.+)/.exec(String((headers as OutgoingHttpHeaders).Authorization))?.[1];
    return {
      token,
      certificate: (cert as Buffer | undefined)?.toString(),
      key: (key as Buffer | undefined)?.toString(),
    };
  }

  close(): void {
    this.#closed = true;
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #currentCredentials(): Promise<https.RequestOptions> {
    if (!this.#credentials || this.#credentials.expiresAt < performance.now()) {
      this.#credentials = { options: this.#loadCredentials(), expiresAt: performance.now() + CREDENTIALS_TTL_MS };
      this.#credentials.options.catch(() => (this.#credentials = undefined));
    }
    return this.#credentials.options;
  }

  async #loadCredentials(): Promise<https.RequestOptions> {
    const options: https.RequestOptions = { headers: {} };
    await this.#config.applyToHTTPSOptions(options);
    const identity = String(options.cert ?? '');
    const agent = this.#agents.get(identity) ?? Object.assign(options.agent as http.Agent, { keepAlive: true });
    this.#agents.set(identity, agent);
    return { ...options, agent };
  }
}
