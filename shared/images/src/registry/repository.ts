import { createHash } from 'node:crypto';
import type { OutboundResponse } from '@reeve/outbound';
import * as z from 'zod';
import { asValue, parseJson, Refusal } from '../refusal.ts';
import type { Get } from './registry-client.ts';
import { headerOf, MAX_RESPONSE_BYTES } from './wire.ts';

const descriptorSchema = z.object({
  mediaType: z.string().default(''),
  digest: z.string().regex(/^(sha256:[a-f\d]{64}|sha512:[a-f\d]{128})$/),
  size: z.number().nonnegative(),
  artifactType: z.string().nullish(),
  annotations: z.record(z.string(), z.string()).nullish(),
  platform: z.object({ os: z.string(), architecture: z.string() }).partial().nullish(),
});

/** An image's manifest, or an index of them. */
const manifestSchema = z.object({
  artifactType: z.string().nullish(),
  config: descriptorSchema.nullish(),
  layers: z.array(descriptorSchema).nullish(),
  manifests: z.array(descriptorSchema).nullish(),
  subject: descriptorSchema.nullish(),
});

export type Descriptor = z.infer<typeof descriptorSchema>;
export type Manifest = z.infer<typeof manifestSchema> & { digest: string; content: Buffer };

const INDEX = 'application/vnd.oci.image.index.v1+json';
const MANIFESTS = [
  INDEX,
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');
/** Clients that keep the list of referrers under a tag write the config's type there, which says nothing. */
const UNTELLING = ['', 'application/vnd.oci.empty.v1+json', 'application/vnd.oci.image.config.v1+json'];

const MAX_REFERRERS = 50;
const MAX_PAGES = 10;
const MAX_BLOBS = 150;
const MAX_BYTES_IN_ALL = 32_000_000;
const MAX_CONCURRENT_REQUESTS = 8;

export function digestOf(content: Buffer, algorithm = 'sha256'): string {
  return `${algorithm}:${createHash(algorithm).update(content).digest('hex')}`;
}

export const tagFor = (digest: string): string => digest.replace(':', '-');

export const artifactTypeOf = ({ artifactType, config }: Manifest): string => artifactType || (config?.mediaType ?? '');

/** Reads one repository for one question. Whatever has a digest is checked against it. */
export class Repository {
  readonly name: string;
  readonly #send: Get;
  readonly #requests: Promise<unknown>[] = [];
  #blobs = 0;
  #receivedBytes = 0;

  constructor(name: string, get: Get) {
    this.name = name;
    this.#send = get;
  }

  /** By tag or digest. `undefined` when there is none. */
  async findManifest(identifier: string): Promise<Manifest | undefined> {
    const response = await this.#get(`manifests/${identifier}`, MANIFESTS);
    if (response.status === 404) return undefined;
    const promised = identifier.includes(':') ? identifier : headerOf(response, 'docker-content-digest');
    const content = this.#contentOf(response, `the manifest ${identifier}`, promised);
    const digest = identifier.includes(':') ? identifier : digestOf(content);
    return { ...parseJson(`the manifest ${identifier}`, manifestSchema, content), digest, content };
  }

  async manifest(identifier: string): Promise<Manifest> {
    const found = await this.findManifest(identifier);
    if (!found) throw new Refusal(`MANIFEST_UNKNOWN: manifest unknown: ${this.name} has no ${identifier}`);
    return found;
  }

  async blob({ digest, size }: Descriptor): Promise<Buffer> {
    if (size > MAX_RESPONSE_BYTES) throw new Refusal(`layer size ${size} exceeds ${MAX_RESPONSE_BYTES}`);
    if (++this.#blobs > MAX_BLOBS) throw new Refusal(`the image has over ${MAX_BLOBS} signatures and attestations`);
    const content = this.#contentOf(await this.#get(`blobs/${digest}`), `the blob ${digest}`, digest);
    if (content.length !== size) throw new Refusal(`the blob ${digest} is not of the size that its manifest gives`);
    return content;
  }

  /** The artifacts that the registry lists for `digest`. Nothing signs that list, so it proves nothing of them. */
  async referrers(digest: string, isWanted: (artifactType: string) => boolean): Promise<(Manifest | Refusal)[]> {
    const listed = (await this.#askForReferrers(digest)) ?? (await this.findManifest(tagFor(digest)))?.manifests ?? [];
    const candidates = listed.filter(
      ({ artifactType }) => UNTELLING.includes(artifactType ?? '') || isWanted(artifactType ?? ''),
    );
    if (candidates.length > MAX_REFERRERS)
      throw new Refusal(`failed to fetch referrers: too many referrers found, max limit is ${MAX_REFERRERS}`);
    const manifests = await Promise.all(candidates.map((each) => this.findManifest(each.digest).catch(asValue)));
    return manifests.flatMap((each) =>
      each instanceof Refusal || (each && isWanted(artifactTypeOf(each))) ? each : [],
    );
  }

  /** `undefined` from a registry without the referrers API. Those refuse the path in several ways. */
  async #askForReferrers(digest: string): Promise<Descriptor[] | undefined> {
    const listed: Descriptor[][] = [];
    for (let query: string | undefined = ''; query !== undefined;) {
      if (listed.length === MAX_PAGES) throw new Refusal(`the list of referrers has over ${MAX_PAGES} pages`);
      const response: OutboundResponse | Refusal = await this.#get(`referrers/${digest}${query}`, INDEX).catch(asValue);
      if (response instanceof Refusal || response.status !== 200) return undefined;
      listed.push(parseJson('the list of referrers', manifestSchema, response.body).manifests ?? []);
      query = /^<[^>?]*(\?[^>]*)>;\s*rel="?next/.exec(headerOf(response, 'link'))?.[1];
    }
    return listed.flat();
  }

  /** A few at a time, counting what arrives, since a descriptor's size may be a lie. A fault ends those behind it. */
  #get(path: string, accept?: string): Promise<OutboundResponse> {
    const turn = this.#requests.at(-MAX_CONCURRENT_REQUESTS)?.catch(asValue) ?? Promise.resolve();
    const request = turn.then(async () => {
      if (this.#receivedBytes > MAX_BYTES_IN_ALL)
        throw new Refusal(`the image's signatures and attestations exceed ${MAX_BYTES_IN_ALL} bytes`);
      const response = await this.#send(path, accept);
      this.#receivedBytes += response.body.length;
      return response;
    });
    this.#requests.push(request);
    return request;
  }

  #contentOf({ status, body }: OutboundResponse, what: string, promised: string): Buffer {
    if (status !== 200) throw new Refusal(`${this.name} answered ${status} for ${what}`);
    const actual = digestOf(body, promised.startsWith('sha512:') ? 'sha512' : 'sha256');
    if (promised !== '' && actual !== promised)
      throw new Refusal(`digest mismatch: ${this.name} sent content with the digest ${actual} for ${what}`);
    return body;
  }
}
