import { kindKey, type KubeObject } from '@reeve/api';
import { isJsonObject, type Json } from '@reeve/json';
import { metadataForm, toObject, type KubeClient, type Query } from './client.ts';
import { KubeError } from './errors.ts';
import { collectionPath, queryOf } from './paths.ts';

/** Where a watch delivers. */
export interface WatchSink {
  put(object: KubeObject): void;
  remove(object: KubeObject): void;
  /** The `put`s from here to `endList` are everything that exists. A list that fails is begun again. */
  beginList(): void;
  endList(): void;
  /** Everything up to this resourceVersion has been delivered. */
  reached(resourceVersion: string): void;
}

export interface Following {
  /** The server ends the stream after this long, so that a longer silence shows that it is broken. */
  timeoutSeconds: number;
  signal: AbortSignal;
  onProgress(): void;
}

/** Far below any deadline for silence. Telling of every event would cost more than delivering it. */
const PROGRESS_GAP_MS = 50;

/** The two calls that a watch is made of. The watch machine decides when each is made. */
export class Collection {
  readonly name: string;
  readonly #kube: KubeClient;
  #query: Query;
  readonly #sink: WatchSink;
  #resourceVersion = '';
  readonly #since: string | undefined;

  /** `since` is the resourceVersion of a list that was made elsewhere. It stands in for the first one. */
  constructor(kube: KubeClient, query: Query, sink: WatchSink, since?: string) {
    this.name = kindKey(query);
    this.#kube = kube;
    this.#query = query;
    this.#sink = sink;
    this.#since = since;
  }

  async list(signal: AbortSignal): Promise<void> {
    if (this.#since && this.#resourceVersion === '') return this.#reach(this.#since);
    // Any list but the first follows a broken watch, and what broke it may be that its version was retired.
    if (this.#resourceVersion !== '') this.#kube.discovery.forget();
    const { apiVersion } = await this.#kube.discovery.resolveAnyVersion(this.#query);
    this.#query = { ...this.#query, apiVersion };
    let resourceVersion = '';
    this.#sink.beginList();
    for await (const page of this.#kube.within({ signal }).pages(this.#query)) {
      signal.throwIfAborted();
      for (const object of page.items) this.#sink.put(object);
      resourceVersion = page.resourceVersion;
    }
    this.#reach(resourceVersion);
    this.#sink.endList();
  }

  /** Delivers what happened after the last list or event. Resolves when the server ends the stream. */
  async follow(following: Following): Promise<void> {
    const query = this.#query;
    const path =
      collectionPath(await this.#kube.discovery.resolve(query), query.namespace) +
      queryOf(query, {
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion: this.#resourceVersion,
        timeoutSeconds: String(following.timeoutSeconds),
      });
    const accept = query.metadataOnly ? metadataForm('PartialObjectMetadata') : undefined;
    const response = await this.#kube.transport.stream({ method: 'GET', path, accept, signal: following.signal });
    let partial = '';
    let reportedAt = -Infinity;
    for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = (partial + chunk).split('\n');
      partial = lines.pop() ?? '';
      for (const line of lines) this.#deliver(JSON.parse(line) as Json);
      if (performance.now() - reportedAt < PROGRESS_GAP_MS) continue;
      reportedAt = performance.now();
      following.onProgress();
    }
  }

  #deliver(event: Json): void {
    if (!isJsonObject(event)) throw new Error('the API server sent something that is no watch event');
    if (event.type === 'ERROR') {
      throw new KubeError(isJsonObject(event.object) ? Number(event.object.code) : 500, event.object);
    }
    const object = toObject(event.object, this.#query);
    if (event.type === 'DELETED') this.#sink.remove(object);
    else if (event.type !== 'BOOKMARK') this.#sink.put(object);
    this.#reach(object.metadata.resourceVersion ?? this.#resourceVersion);
  }

  #reach(resourceVersion: string): void {
    this.#resourceVersion = resourceVersion;
    this.#sink.reached(resourceVersion);
  }
}
