import { spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ensurePrograms } from '@reeve/local-stack';
import { until } from '../until.ts';

export const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
export const OCI_INDEX = 'application/vnd.oci.image.index.v1+json';

export const sha256 = (content: string | Buffer) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

export interface Image {
  repository: string;
  digest: string;
  size: number;
  /** Names it at the registry itself, where signers write. */
  direct: string;
}

/** Answers a request in the registry's place, and returns whether it did. */
export type Interception = (request: IncomingMessage, response: ServerResponse) => unknown;

/** A server before the registry, which counts requests and can misbehave. */
export interface Front {
  host: string;
  requests: string[];
  intercept?: Interception;
  /** With no tag, by digest. */
  name(image: Image, tag?: string): string;
}

/** Debian's docker-registry, in memory and on loopback. */
export class Registry {
  host = '';
  folder = '';
  readonly #closers: (() => unknown)[] = [];

  static async start(): Promise<Registry> {
    const registry = new Registry();
    const programs = await ensurePrograms(['docker-registry'], { env: process.env, onProgress: console.log });
    registry.folder = await mkdtemp(path.join(tmpdir(), 'reeve-registry-'));
    const config = path.join(registry.folder, 'config.yaml');
    const log = { accesslog: { disabled: true } };
    await writeFile(
      config,
      JSON.stringify({ version: 0.1, log, storage: { inmemory: {} }, http: { addr: '127.0.0.1:0' } }),
    );
    const child = spawn(programs['docker-registry'], ['serve', config], { stdio: ['ignore', 'ignore', 'pipe'] });
    registry.#closers.push(() => child.kill());
    let output = '';
    child.stderr.on('data', (chunk) => (output += registry.host ? '' : chunk));
    registry.host = await until('the registry to listen', () => /listening on (127\.0\.0\.1:\d+)/.exec(output)?.[1]);
    return registry;
  }

  async stop(): Promise<void> {
    for (const close of this.#closers) close();
    await rm(this.folder, { recursive: true, force: true });
  }

  async front(tls?: { cert: string; key: string }): Promise<Front> {
    const serve = (incoming: IncomingMessage, response: ServerResponse) => {
      front.requests.push(incoming.url!);
      if (front.intercept?.(incoming, response)) return;
      const { method, headers, url } = incoming;
      const onward = request(`http://${this.host}${url}`, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => response.destroy()));
    };
    const server = (tls ? createTlsServer(tls, serve) : createServer(serve)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    this.#closers.push(() => server.close().closeAllConnections());
    const front: Front = {
      host: `127.0.0.1:${server.address().port}`,
      requests: [],
      name: ({ repository, digest }, tag) => `${front.host}/${repository}${tag ? `:${tag}` : `@${digest}`}`,
    };
    return front;
  }

  async putBlob(repository: string, content: string | Buffer, mediaType: string) {
    const started = await fetch(`http://${this.host}/v2/${repository}/blobs/uploads/`, { method: 'POST' });
    await this.#put(
      `${started.headers.get('location')}&digest=${sha256(content)}`,
      content,
      'application/octet-stream',
    );
    return { mediaType, digest: sha256(content), size: Buffer.byteLength(content) };
  }

  /** Under its digest, unless a tag is given. */
  async putManifest(repository: string, manifest, tag?: string): Promise<Image> {
    const mediaType = manifest.manifests ? OCI_INDEX : OCI_MANIFEST;
    const content = JSON.stringify({ schemaVersion: 2, mediaType, ...manifest });
    const digest = sha256(content);
    await this.#put(`http://${this.host}/v2/${repository}/manifests/${tag ?? digest}`, content, mediaType);
    return { repository, digest, size: content.length, direct: `${this.host}/${repository}@${digest}` };
  }

  /** An image unlike any other, tagged `v1`. */
  async push(repository: string, config = {}): Promise<Image> {
    const content = JSON.stringify({ os: 'linux', architecture: 'amd64', author: randomUUID(), ...config });
    const descriptor = await this.putBlob(repository, content, 'application/vnd.oci.image.config.v1+json');
    return this.putManifest(repository, { config: descriptor, layers: [] }, 'v1');
  }

  /** Lists an artifact among an image's referrers, under the tag that a registry without that API needs. */
  async attach(
    { repository, digest, size }: Image,
    artifactType: string,
    layer: { mediaType: string; content: string | Buffer },
  ) {
    const config = await this.putBlob(repository, '{}', 'application/vnd.oci.empty.v1+json');
    const layers = [await this.putBlob(repository, layer.content, layer.mediaType)];
    const subject = { mediaType: OCI_MANIFEST, digest, size };
    const artifact = await this.putManifest(repository, { artifactType, config, layers, subject });
    const tag = digest.replace(':', '-');
    const { manifests = [] } = await this.read(repository, `manifests/${tag}`);
    const listed = { mediaType: OCI_MANIFEST, digest: artifact.digest, size: artifact.size, artifactType };
    await this.putManifest(repository, { manifests: [...manifests, listed] }, tag);
    return artifact;
  }

  async read(repository: string, what: string) {
    const headers = { accept: `${OCI_MANIFEST}, ${OCI_INDEX}` };
    return (await fetch(`http://${this.host}/v2/${repository}/${what}`, { headers })).json();
  }

  /** Files what is kept about one image under another of the same repository. */
  async copySignatures(from: Image, to: Image, suffix: '' | '.sig' | '.att'): Promise<void> {
    const manifest = await this.read(from.repository, `manifests/${from.digest.replace(':', '-')}${suffix}`);
    await this.putManifest(to.repository, manifest, `${to.digest.replace(':', '-')}${suffix}`);
  }

  async #put(url: string, body: string | Buffer, type: string): Promise<void> {
    const response = await fetch(url, { method: 'PUT', body, headers: { 'content-type': type } });
    if (!response.ok) throw new Error(`the registry answered ${response.status}: ${await response.text()}`);
  }
}

/** Asks for a token, which it gives for `user` and `password` alone. */
export function tokenAuth({ host }: Front, user: string, password: string): Interception {
  const token = randomUUID();
  return ({ url, headers }, response) => {
    if (url!.startsWith('/token?')) {
      const isKnown = headers.authorization === `Basic ${btoa(`${user}:${password}`)}` && url!.includes('%3Apull');
      return response.writeHead(isKnown ? 200 : 401).end(JSON.stringify(isKnown ? { token } : {}));
    }
    const challenge = { 'www-authenticate': `Bearer realm="http://${host}/token",service="test"` };
    return headers.authorization !== `Bearer ${token}` && response.writeHead(401, challenge).end();
  };
}

export function pullSecret(namespace: string, name: string, auths: object) {
  const data = { '.dockerconfigjson': btoa(JSON.stringify({ auths })) };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/dockerconfigjson',
    metadata: { namespace, name },
    data,
  };
}
