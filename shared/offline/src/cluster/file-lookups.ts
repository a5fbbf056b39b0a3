import { randomUUID } from 'node:crypto';
import { unescape } from 'node:querystring';
import { kindKey, type KindRef, type KubeObject } from '@reeve/api';
import { after, type Lookups } from '@reeve/engine';
import { isJsonObject, ownValue, type Json, type JsonObject } from '@reeve/json';
import type { MockResponse } from '../formats/mocks.ts';
import { serve } from './api-paths.ts';
import type { KindTable } from './kind-table.ts';
import { ObjectStore } from './object-store.ts';

/** What stands in for the world outside the cluster. Nothing here is called or pulled. */
export interface Mocks {
  responses: readonly MockResponse[];
  /** The data of each GlobalContextEntry. Its members are the projections. */
  globalEntries: ReadonlyMap<string, Json>;
  images: ReadonlyMap<string, JsonObject>;
}

export function responseTo(
  responses: readonly MockResponse[],
  method: string,
  address: string,
): MockResponse | undefined {
  const atAddress = responses.filter((response) => unescape(response.address) === unescape(address));
  return atAddress.find((response) => response.method === method) ?? atAddress.find((response) => !response.method);
}

export function fileLookups(kinds: KindTable, objects: readonly KubeObject[], mocks: Mocks): Lookups {
  const store = new ObjectStore(kinds, objects);
  const [now, seed] = [Date.now(), randomUUID()];
  return {
    get: (ref) => store.get(ref),
    list: (query) => store.list(query),
    call({ method, path }) {
      const response = responseTo(mocks.responses, method, path);
      if (response) return response.statusCode >= 200 && response.statusCode < 300 ? response.body : undefined;
      return method === 'GET' ? serve(path, kinds, store) : undefined;
    },
    http({ method, url }) {
      const response = responseTo(mocks.responses, method, url);
      if (response) return { status: response.statusCode, body: JSON.stringify(response.body) };
      return { problem: `no entry of apiCallResponses answers ${method} ${url}` };
    },
    globalEntry(name, projection) {
      const data = mocks.globalEntries.get(name);
      if (!projection) return data;
      return isJsonObject(data) ? ownValue(data, projection) : undefined;
    },
    image: (reference) => mocks.images.get(reference),
    isNamespaced: (kind) => kinds.describe(kind).namespaced,
    resolveKinds: (selector) => kinds.select(selector),
    now: () => now,
    seed: () => seed,
  };
}

/** As in Kyverno, params that are given as files are found by name or label, in whatever namespace they are. */
export function withParamsAnywhere(lookups: Lookups, params: readonly KubeObject[]): Lookups {
  const ofKind = (kind: KindRef): KubeObject[] => params.filter((param) => kindKey(param) === kindKey(kind));
  return {
    ...lookups,
    get: (ref) =>
      after(lookups.get(ref), (found) => found ?? ofKind(ref).find(({ metadata }) => metadata.name === ref.name)),
    list: (query) => lookups.list(ofKind(query).length > 0 ? { ...query, namespace: undefined } : query),
  };
}
