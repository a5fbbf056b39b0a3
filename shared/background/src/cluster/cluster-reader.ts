import type { KindRef, KubeObject, ObjectRef } from '@reeve/api';
import type { ApiCall, ListQuery, Lookups } from '@reeve/engine';
import { canonicalJson, type Json } from '@reeve/json';
import { hasStatus, KindNotServedError, type ApiResource, type KubeClient } from '@reeve/kube';
import { kindLookups, type SecretValues } from '@reeve/lookups';
import { RunError, versionOfRead, type Read } from '@reeve/requests';

/** What one rule looked at. */
export interface Observations {
  /** What a watch can follow. */
  reads: Map<string, Read>;
  /** Whether it also looked at what no watch follows, so that only a tick can tell of a change. */
  calledApi: boolean;
  readClock: boolean;
}

const unavailable = (what: string) => (): never => {
  throw new RunError(`workers cannot look up ${what}`, { terminal: true });
};

/** Live reads for one plan. Each thing is read once, so that every rule in the plan sees the same. */
export class ClusterReader {
  readonly #kube: KubeClient;
  readonly #secrets: SecretValues;
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(kube: KubeClient, secrets: SecretValues) {
    this.#kube = kube;
    this.#secrets = secrets;
  }

  get(ref: ObjectRef, subresource = ''): Promise<KubeObject | undefined> {
    return this.#once(
      `get ${ref.apiVersion}/${ref.kind}/${ref.namespace ?? ''}/${ref.name}/${subresource}`,
      async () => {
        const object = await this.#kube.get(ref, subresource);
        this.#secrets.notice(object);
        return object;
      },
    );
  }

  served(kind: KindRef): Promise<ApiResource> {
    return this.#kube.discovery.resolveAnyVersion(kind);
  }

  /** For a reference that was stored, and so may outlive its version or its kind. */
  async getStored(ref: ObjectRef): Promise<KubeObject | undefined | 'kind is gone'> {
    try {
      const { apiVersion } = await this.#kube.discovery.resolveAnyVersion(ref);
      return await this.get({ ...ref, apiVersion });
    } catch (error) {
      if (!(error instanceof KindNotServedError)) throw error;
      // Only the version may have gone, which the failed read has just brought to light.
      const served = await this.#kube.discovery.resolveAnyVersion(ref).catch((again: unknown) => {
        if (!(again instanceof KindNotServedError)) throw again;
      });
      return served ? this.get({ ...ref, apiVersion: served.apiVersion }) : 'kind is gone';
    }
  }

  /** The engine's port for one rule. */
  lookups(now: number, seed: string): { lookups: Lookups; seen: Observations } {
    const seen: Observations = { reads: new Map(), calledApi: false, readClock: false };
    const record = (read: Omit<Read, 'version'>, found: (KubeObject | undefined)[]): void => {
      const version = versionOfRead(found.flatMap((object) => object?.metadata.resourceVersion ?? []));
      seen.reads.set(canonicalJson(read), { ...read, version });
    };
    const lookups: Lookups = {
      ...kindLookups(this.#kube.discovery),
      get: async (ref, subresource) => {
        const object = await this.get(ref, subresource);
        record({ apiVersion: ref.apiVersion, kind: ref.kind, namespace: ref.namespace || undefined, name: ref.name }, [
          object,
        ]);
        return object;
      },
      list: async ({ apiVersion, kind, namespace, selector }) => {
        const query = { apiVersion, kind, namespace: namespace || undefined, selector };
        const objects = await this.#list(query);
        record(query, objects);
        return objects;
      },
      call: (call) => {
        seen.calledApi = true;
        return this.#call(call);
      },
      http: unavailable('an HTTP call'),
      globalEntry: unavailable('a GlobalContextEntry'),
      image: unavailable('a registry'),
      now: () => {
        seen.readClock = true;
        return now;
      },
      seed: () => seed,
    };
    return { lookups, seen };
  }

  #list(query: ListQuery): Promise<KubeObject[]> {
    return this.#once(`list ${canonicalJson(query)}`, async () => {
      const objects = await this.#kube.list(query);
      for (const object of objects) this.#secrets.notice(object);
      return objects;
    });
  }

  #call({ method, path, body }: ApiCall): Promise<Json | undefined> {
    return this.#once(`${method} ${path} ${canonicalJson(body ?? null)}`, async () => {
      try {
        const answer = await this.#kube.send({ method, path, body });
        this.#secrets.notice(answer);
        return answer;
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
        return undefined;
      }
    });
  }

  #once<T>(key: string, read: () => Promise<T>): Promise<T> {
    const answer = (this.#answers.get(key) as Promise<T> | undefined) ?? read();
    this.#answers.set(key, answer);
    return answer;
  }
}
