import { randomUUID } from 'node:crypto';
import {
  compileSelector,
  kindKey,
  objectKey,
  refOf,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
} from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { isJsonObject, jsonEquals, overlay, type Json } from '@reeve/json';
import { hasStatus, KubeClient, KubeError, type ApiRequest, type Page, type Query } from '@reeve/kube';
import { SecretValues } from '@reeve/lookups';
import { PlannerForbidden } from '../write-errors.ts';

/** For whom a write is made. */
export interface Cause {
  policy: PolicyRef;
  trigger?: ObjectRef;
}

/** What the rehearsal has done to one object. */
export interface Change {
  ref: ObjectRef;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
  /** Each with the values of the Secrets that were read on its behalf. */
  causes: (Cause & { secrets: SecretValues })[];
}

/** Posting one of these asks a question, and stores nothing. */
const REVIEW = /^\/apis\/(authentication|authorization)\.k8s\.io\//;

/** The API server keeps no `stringData`. */
function asStored(object: KubeObject): KubeObject {
  const { stringData, ...rest } = object;
  if (kindKey(object) !== 'Secret' || !isJsonObject(stringData)) return object;
  const encode = ([key, text]: [string, Json | undefined]): [string, string] => [
    key,
    Buffer.from(typeof text === 'string' ? text : '').toString('base64'),
  ];
  return overlay(rest, { data: Object.fromEntries(Object.entries(stringData).map(encode)) });
}

function failAsPlanner(error: unknown): never {
  throw hasStatus(error, 403) ? new PlannerForbidden(error) : error;
}

/** Asks the API server what it would store. It must be given no deletion, whose options are not in the query. */
class DryRun extends KubeClient {
  override send(request: ApiRequest): Promise<Json> {
    const path = `${request.path}${request.path.includes('?') ? '&' : '?'}dryRun=All`;
    return super.send({ ...request, path }).catch(failAsPlanner);
  }
}

/** A cluster in which writes stay in memory. Reads go to the real one, and show those writes on top of it. */
export class Rehearsal extends KubeClient {
  /** Of the Secrets that were read since `actFor`. */
  secrets = new SecretValues();
  readonly #changes = new Map<string, Change>();
  readonly #server: Pick<KubeClient, 'create' | 'update' | 'apply'> | undefined;
  readonly #namespaces = new Map<string, Promise<boolean>>();
  #cause: Change['causes'][number] | undefined;

  /** With `serverDryRun`, each write is tried on the API server, which adds its defaults and may refuse. */
  constructor({ transport, discovery }: KubeClient, serverDryRun = false) {
    super(transport, discovery);
    this.#server = serverDryRun ? new DryRun(transport, discovery) : undefined;
  }

  /** Those that were made for a cause, and that leave something different. */
  get changes(): Change[] {
    return [...this.#changes.values()].filter(
      ({ before, after, causes }) => causes.length > 0 && !jsonEquals(before, after),
    );
  }

  /** The writes from now on are for `cause`. */
  actFor(cause: Cause): void {
    this.secrets = new SecretValues();
    this.#cause = { ...cause, secrets: this.secrets };
  }

  /** Takes an object to be there, or to be gone, without counting that as a change. */
  suppose(ref: ObjectRef, object: KubeObject | undefined): void {
    this.#changes.set(objectKey(ref), { ref, before: object, after: object, causes: [] });
  }

  override within(): KubeClient {
    return this;
  }

  override withOwnBudget(): KubeClient {
    return this;
  }

  override async send(request: ApiRequest): Promise<Json> {
    if (request.method !== 'GET' && !REVIEW.test(new URL(request.path, 'https://cluster').pathname))
      throw new Error(`a plan writes nothing, so it does not ${request.method} ${request.path}`);
    const answer = await super.send(request).catch(failAsPlanner);
    this.secrets.notice(answer);
    return answer;
  }

  override async get(ref: ObjectRef, subresource?: string): Promise<KubeObject | undefined> {
    const change = subresource === 'scale' ? undefined : this.#changes.get(objectKey(ref));
    if (!change) return super.get(ref, subresource);
    this.secrets.notice(change.after);
    return change.after;
  }

  override async metadataOf(ref: ObjectRef): Promise<ObjectMeta | undefined> {
    const change = this.#changes.get(objectKey(ref));
    return change ? change.after?.metadata : super.metadataOf(ref);
  }

  override async *pages(query: Query): AsyncGenerator<Page> {
    const isUntouched = (object: KubeObject): boolean => !this.#changes.has(objectKey(refOf(object)));
    const selects = compileSelector(query.selector ?? {});
    const written = [...this.#changes.values()]
      .flatMap(({ after }) => after ?? [])
      .filter((object) => kindKey(object) === kindKey(query) && selects(object.metadata.labels))
      .filter(
        ({ metadata: { namespace, name } }) =>
          (query.namespace ?? namespace) === namespace && (query.name ?? name) === name,
      );
    for await (const page of super.pages(query)) yield { ...page, items: page.items.filter(isUntouched) };
    for (const object of written) this.secrets.notice(object);
    yield { items: written, resourceVersion: '' };
  }

  override async create(object: KubeObject): Promise<KubeObject> {
    const ref = refOf(object);
    if (await this.get(ref)) throw new KubeError(409, { message: `${ref.kind} "${ref.name}" already exists` });
    if (ref.namespace && !(await this.#hasNamespace(ref.namespace)))
      throw new KubeError(404, { message: `namespaces "${ref.namespace}" not found` });
    const made = { ...object, metadata: { ...object.metadata, uid: randomUUID() } };
    return this.#record(ref, undefined, (await this.#serverFor(ref)?.create(object)) ?? asStored(made));
  }

  override async update(object: KubeObject, at?: { ref: ObjectRef; subresource?: string }): Promise<KubeObject> {
    const ref = at?.ref ?? refOf(object);
    const before = await this.get(ref, at?.subresource);
    return this.#record(ref, before, (await this.#serverFor(ref)?.update(object, at)) ?? asStored(object));
  }

  override async apply(object: KubeObject, fieldManager: string): Promise<KubeObject> {
    const ref = refOf(object);
    const before = await this.get(ref);
    if (!before) return this.create(object);
    return this.#record(
      ref,
      before,
      (await this.#serverFor(ref)?.apply(object, fieldManager)) ?? overlay(before, asStored(object)),
    );
  }

  override delete(object: KubeObject): Promise<boolean> {
    this.#record(refOf(object), object, undefined);
    return Promise.resolve(true);
  }

  /** The server can say nothing of an object, or a namespace, that exists only here. */
  #serverFor(ref: ObjectRef): Pick<KubeClient, 'create' | 'update' | 'apply'> | undefined {
    const changes = [ref, namespaceRef(ref.namespace ?? '')].flatMap(
      (each) => this.#changes.get(objectKey(each)) ?? [],
    );
    return changes.some(({ before, after }) => !before || !after) ? undefined : this.#server;
  }

  #hasNamespace(name: string): Promise<boolean> {
    const change = this.#changes.get(objectKey(namespaceRef(name)));
    if (change) return Promise.resolve(change.after !== undefined);
    const known = this.#namespaces.get(name) ?? super.metadataOf(namespaceRef(name)).then(Boolean);
    this.#namespaces.set(name, known);
    return known;
  }

  #record<T extends KubeObject | undefined>(ref: ObjectRef, before: KubeObject | undefined, after: T): T {
    const change = this.#changes.get(objectKey(ref)) ?? { ref, before, after, causes: [] };
    if (this.#cause && !change.causes.includes(this.#cause)) change.causes.push(this.#cause);
    this.#changes.set(objectKey(ref), { ...change, after });
    return after;
  }
}

function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}
