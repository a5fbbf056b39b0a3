import type { KindRef, KubeObject, ObjectRef } from '@reeve/api';
import type { Eventually, Lookups } from '@reeve/engine';
import { canonicalJson } from '@reeve/json';
import { KindNotServedError, type ApiResource, type Discovery } from '@reeve/kube';
import { liveLookups, type LookupSources, type SecretValues } from '@reeve/lookups';
import { versionOfRead, type Read } from '@reeve/requests';
import { Slots } from '@reeve/runtime';
import { readBehind } from './call-reads.ts';

/** What one rule looked at. */
export interface Observations {
  /** What a watch can follow. */
  reads: Map<string, Read>;
  /** Whether it also looked at what no watch follows, so that only a tick can tell of a change. */
  unwatched: boolean;
  readClock: boolean;
  /** Whether the API server left a question unanswered. */
  failed: boolean;
}

/** One trigger may have thousands of outputs, and a run must read them all within its time limit. */
const CONCURRENT_READS = 16;

/** Whether an object that was asked for by name does not exist, and nothing else can have gone wrong in a lookup. */
export function metOnlyAbsence({ reads, failed, unwatched }: Observations): boolean {
  return !failed && !unwatched && [...reads.values()].some(({ name, version }) => name !== undefined && version === '');
}

/** No cache of objects: one that is behind would be taken for evidence. */
export type ReaderSources = Omit<LookupSources, 'cache'>;

/** Live reads for one plan. Each thing is read once, so that every rule in the plan sees the same. */
export class ClusterReader {
  readonly #discovery: Discovery;
  readonly #live: Lookups;
  readonly #slots = new Slots(CONCURRENT_READS);

  constructor(sources: ReaderSources, secrets: SecretValues) {
    this.#discovery = sources.kube.discovery;
    this.#live = liveLookups({ ...sources, cache: undefined }, { secrets });
  }

  get({ apiVersion, kind, namespace, name }: ObjectRef, subresource?: string): Promise<KubeObject | undefined> {
    const ref = { apiVersion, kind, namespace: namespace || undefined, name };
    return this.#slots.run(async () => this.#live.get(ref, subresource));
  }

  served(kind: KindRef): Promise<ApiResource> {
    return this.#discovery.resolveAnyVersion(kind);
  }

  /** For a reference that was stored, and so may outlive its version or its kind. */
  async getStored(ref: ObjectRef): Promise<KubeObject | undefined | 'kind is gone'> {
    try {
      const { apiVersion } = await this.served(ref);
      return await this.get({ ...ref, apiVersion });
    } catch (error) {
      if (!(error instanceof KindNotServedError)) throw error;
      // Only the version may have gone, which the failed read has just brought to light.
      const served = await this.served(ref).catch((again: unknown) => {
        if (!(again instanceof KindNotServedError)) throw again;
      });
      return served ? this.get({ ...ref, apiVersion: served.apiVersion }) : 'kind is gone';
    }
  }

  /** The engine's port for one rule. */
  lookups(now: number, seed: string): { lookups: Lookups; seen: Observations } {
    const live = this.#live;
    const seen: Observations = { reads: new Map(), unwatched: false, readClock: false, failed: false };
    const record = (read: Omit<Read, 'version'>, found: (Pick<KubeObject, 'metadata'> | undefined)[]): void => {
      const version = versionOfRead(found.flatMap((object) => object?.metadata.resourceVersion ?? []));
      seen.reads.set(canonicalJson(read), { ...read, version });
    };
    const noting = <T>(answer: Eventually<T>): Promise<T> =>
      Promise.resolve(answer).catch((error: unknown) => {
        seen.failed = true;
        throw error;
      });
    const unwatched = <T>(answer: T): T => {
      seen.unwatched = true;
      return answer;
    };
    const lookups: Lookups = {
      ...live,
      get: async (ref, subresource) => {
        const object = await noting(this.get(ref, subresource));
        const { apiVersion, kind, namespace, name } = ref;
        record({ apiVersion, kind, namespace: namespace || undefined, name }, [object]);
        return object;
      },
      list: async ({ apiVersion, kind, namespace, selector }) => {
        const query = { apiVersion, kind, namespace: namespace || undefined, selector };
        const objects = await noting(live.list(query));
        record(query, objects);
        return objects;
      },
      call: async (call) => {
        const answer = await noting(live.call(call));
        const behind = await readBehind(call, answer, this.#discovery);
        if (!behind) return unwatched(answer);
        record(behind.read, behind.found);
        return answer;
      },
      http: (call) => unwatched(live.http(call)),
      globalEntry: (name, projection) => unwatched(live.globalEntry(name, projection)),
      image: (reference, access) => unwatched(live.image(reference, access)),
      now: () => {
        seen.readClock = true;
        return now;
      },
      seed: () => seed,
    };
    return { lookups, seen };
  }
}
