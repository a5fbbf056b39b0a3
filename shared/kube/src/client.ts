import { refOf, type KindRef, type KubeObject, type ObjectMeta, type ObjectRef } from '@reeve/api';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import type { Discovery } from './discovery.ts';
import { hasStatus } from './errors.ts';
import { collectionPath, objectPath, queryOf, type Selection } from './paths.ts';
import type { ApiRequest, Transport } from './transport.ts';

export interface Query extends KindRef, Selection {
  namespace?: string;
  /** Objects then hold `metadata` alone. */
  metadataOnly?: boolean;
}

export interface Page {
  items: KubeObject[];
  resourceVersion: string;
}

export type Propagation = 'Foreground' | 'Background' | 'Orphan';

export interface Scope {
  /** Aborts every request made in this scope. */
  signal?: AbortSignal;
  /** Runs just before each write leaves, and throws to prevent it. */
  beforeWrite?(): void;
}

const PAGE_SIZE = 500;

export const metadataForm = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;

/** Lists and metadata-only answers leave out or replace `apiVersion` and `kind`, so they are filled in. */
export function toObject(value: Json | undefined, kind?: KindRef): KubeObject {
  if (!isJsonObject(value) || !isJsonObject(value.metadata))
    throw new Error('the API server sent something that is no object');
  if (kind) Object.assign(value, { apiVersion: kind.apiVersion, kind: kind.kind });
  return value as KubeObject;
}

/** Reads and writes objects of any kind as raw JSON, so that no field is dropped. */
export class KubeClient {
  readonly transport: Transport;
  readonly discovery: Discovery;
  readonly #scope: Scope;

  constructor(transport: Transport, discovery: Discovery, scope: Scope = {}) {
    this.transport = transport;
    this.discovery = discovery;
    this.#scope = scope;
  }

  within(scope: Scope): KubeClient {
    return new KubeClient(this.transport, this.discovery, scope);
  }

  /** A client that neither waits for this one's rate limit nor uses it up. */
  withOwnBudget(): KubeClient {
    return new KubeClient(this.transport.withOwnBudget(), this.discovery, this.#scope);
  }

  send(request: ApiRequest): Promise<Json> {
    const scope = this.#scope;
    const beforeSend = request.method === 'GET' ? undefined : () => scope.beforeWrite?.();
    return this.transport.send({ ...request, signal: scope.signal }, beforeSend);
  }

  /** `undefined` only when the server says that this very object does not exist. */
  get(ref: ObjectRef, subresource?: string): Promise<KubeObject | undefined> {
    return this.#read(ref, subresource);
  }

  async metadataOf(ref: ObjectRef): Promise<ObjectMeta | undefined> {
    return (await this.#read(ref, undefined, metadataForm('PartialObjectMetadata')))?.metadata;
  }

  /** One consistent snapshot, a page at a time. */
  async *pages(query: Query, size = PAGE_SIZE): AsyncGenerator<Page> {
    const base = collectionPath(await this.discovery.resolve(query), query.namespace);
    const accept = query.metadataOnly ? metadataForm('PartialObjectMetadataList') : undefined;
    let token: string | undefined;
    do {
      const path = base + queryOf(query, { limit: String(size), continue: token });
      const list = toObject(await this.send({ method: 'GET', path, accept }));
      const items = Array.isArray(list.items) ? list.items.map((item) => toObject(item, query)) : [];
      token = typeof list.metadata.continue === 'string' ? list.metadata.continue : undefined;
      yield { items, resourceVersion: list.metadata.resourceVersion ?? '' };
    } while (token);
  }

  async list(query: Query): Promise<KubeObject[]> {
    const objects: KubeObject[] = [];
    for await (const { items } of this.pages(query)) objects.push(...items);
    return objects;
  }

  async create(object: KubeObject): Promise<KubeObject> {
    const path = collectionPath(await this.discovery.resolve(object), object.metadata.namespace);
    return toObject(await this.send({ method: 'POST', path, body: object }));
  }

  /** The object's resourceVersion is the precondition. `at` is needed for a subresource. */
  async update(object: KubeObject, at?: { ref: ObjectRef; subresource?: string }): Promise<KubeObject> {
    const path = await this.#pathOf(at?.ref ?? refOf(object), at?.subresource);
    return toObject(await this.send({ method: 'PUT', path, body: object }));
  }

  /** Server-side apply, taking over fields that others own. A resourceVersion in the object is a precondition. */
  async apply(object: KubeObject, fieldManager: string): Promise<KubeObject> {
    const path = (await this.#pathOf(refOf(object))) + queryOf({}, { fieldManager, force: 'true' });
    return toObject(
      await this.send({ method: 'PATCH', path, body: object, contentType: 'application/apply-patch+yaml' }),
    );
  }

  async mergePatch(ref: ObjectRef, patch: JsonObject, subresource?: string): Promise<KubeObject> {
    const path = await this.#pathOf(ref, subresource);
    return toObject(
      await this.send({ method: 'PATCH', path, body: patch, contentType: 'application/merge-patch+json' }),
    );
  }

  /**
   * Deletes the object only if it is still as it was read. Resolves with false if it was already gone. Options without
   * a `propagationPolicy` leave that to the object's kind.
   */
  async delete(
    object: KubeObject,
    options: { propagationPolicy?: Propagation } = { propagationPolicy: 'Background' },
  ): Promise<boolean> {
    const { uid, resourceVersion } = object.metadata;
    const body = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      preconditions: { uid, resourceVersion },
      ...options,
    };
    try {
      await this.send({ method: 'DELETE', path: await this.#pathOf(refOf(object)), body });
      return true;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      return false;
    }
  }

  /** The stored object, made by `build` if there is none. Of several callers that race, all get the winner's. */
  async getOrCreate(ref: ObjectRef, build: () => JsonObject | Promise<JsonObject>): Promise<KubeObject> {
    for (;;) {
      const stored = await this.get(ref);
      if (stored) return stored;
      const { apiVersion, kind, namespace, name } = ref;
      try {
        return await this.create({ ...(await build()), apiVersion, kind, metadata: { namespace, name } });
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    }
  }

  async #read(ref: ObjectRef, subresource?: string, accept?: string): Promise<KubeObject | undefined> {
    try {
      return toObject(await this.send({ method: 'GET', path: await this.#pathOf(ref, subresource), accept }));
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      if (error.objectName !== undefined) return undefined;
      this.discovery.forget();
      await this.discovery.resolve(ref);
      throw error;
    }
  }

  async #pathOf(ref: ObjectRef, subresource?: string): Promise<string> {
    return objectPath(await this.discovery.resolve(ref), ref, subresource);
  }
}
