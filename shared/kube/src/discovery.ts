import { setTimeout as sleep } from 'node:timers/promises';
import { joinApiVersion, kindKey, splitApiVersion, type KindRef } from '@reeve/api';
import * as z from 'zod';
import { KindNotServedError } from './errors.ts';
import type { Transport } from './transport.ts';

/** One kind in one version. */
export interface ApiResource {
  apiVersion: string;
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  subresources: string[];
}

const resourceSchema = z.object({
  resource: z.string(),
  responseKind: z.object({ kind: z.string() }).nullish(),
  scope: z.string(),
  verbs: z.array(z.string()).nullish(),
  subresources: z.array(z.object({ subresource: z.string() })).default([]),
});
const versionSchema = z.object({
  version: z.string(),
  freshness: z.string().optional(),
  resources: z.array(resourceSchema).default([]),
});
const documentSchema = z.object({
  items: z.array(z.object({ metadata: z.object({ name: z.string().default('') }), versions: z.array(versionSchema) })),
});

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
/** Requests for a kind that is not served would otherwise each reload the whole catalogue. */
const MIN_RELOAD_GAP_MS = 250;

interface Catalogue {
  /** A kind's versions are in the server's order of preference. */
  resources: ApiResource[];
  byKind: Map<string, ApiResource>;
  /** Groups whose aggregated server is not answering, so that their kinds are unknown. */
  staleGroups: Set<string>;
}

async function loadCatalogue(transport: Transport): Promise<Catalogue> {
  const paths = ['/api', '/apis'];
  const documents = await Promise.all(paths.map((path) => transport.send({ method: 'GET', path, accept: AGGREGATED })));
  const groups = documents.flatMap((document) => {
    const parsed = documentSchema.safeParse(document);
    if (!parsed.success)
      throw new Error('the API server has no aggregated discovery: Reeve needs Kubernetes 1.30 or later');
    return parsed.data.items;
  });
  const resources: ApiResource[] = [];
  const staleGroups = new Set<string>();
  for (const { metadata, versions } of groups) {
    const group = metadata.name;
    for (const { version, freshness, resources: served } of versions) {
      if (freshness === 'Stale') staleGroups.add(group);
      for (const { resource, responseKind, scope, verbs, subresources } of served) {
        if (!responseKind?.kind) continue;
        resources.push({
          apiVersion: joinApiVersion(group, version),
          group,
          version,
          kind: responseKind.kind,
          plural: resource,
          namespaced: scope === 'Namespaced',
          verbs: verbs ?? [],
          subresources: subresources.map(({ subresource }) => subresource),
        });
      }
    }
  }
  return {
    resources,
    staleGroups,
    byKind: new Map(resources.map((each) => [`${each.apiVersion}/${each.kind}`, each])),
  };
}

/** What the API server serves. Loaded once, and again whenever something is not found in it. */
export class Discovery {
  readonly #transport: Transport;
  #catalogue: Catalogue | undefined;
  #nextLoad: Promise<Catalogue> | undefined;
  #loadedAt = -Infinity;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async resolve(kind: KindRef): Promise<ApiResource> {
    const key = `${kind.apiVersion}/${kind.kind}`;
    return this.#catalogue?.byKind.get(key) ?? this.#orRefuse(kind, ({ byKind }) => byKind.get(key));
  }

  /** For a stored reference, whose version may have been retired since. */
  async resolveAnyVersion(kind: KindRef): Promise<ApiResource> {
    const exact = `${kind.apiVersion}/${kind.kind}`;
    const find = ({ byKind, resources }: Catalogue): ApiResource | undefined =>
      byKind.get(exact) ?? resources.find((resource) => kindKey(resource) === kindKey(kind));
    return (this.#catalogue && find(this.#catalogue)) ?? this.#orRefuse(kind, find);
  }

  /** Every version of every kind that passes `test`. An empty answer comes from a fresh catalogue. */
  async select(test: (resource: ApiResource) => boolean): Promise<ApiResource[]> {
    const known = this.#catalogue?.resources.filter(test) ?? [];
    return known.length > 0 ? known : (await this.#reload()).resources.filter(test);
  }

  /** Throws if the group's own server was away at the last load, so that a kind's absence from it proves nothing. */
  requireAnswering(group: string): void {
    if (this.#catalogue?.staleGroups.has(group)) throw new Error(`the API group ${group} is not answering`);
  }

  /** To be called when the served kinds are known to have changed. */
  forget(): void {
    this.#catalogue = undefined;
  }

  async #orRefuse(kind: KindRef, find: (catalogue: Catalogue) => ApiResource | undefined): Promise<ApiResource> {
    const found = find(await this.#reload());
    if (found) return found;
    this.requireAnswering(splitApiVersion(kind.apiVersion).group);
    throw new KindNotServedError(kind);
  }

  /** Callers share a load only if it has not begun, so each gets an answer that is newer than its question. */
  #reload(): Promise<Catalogue> {
    return (this.#nextLoad ??= (async () => {
      await sleep(Math.max(0, this.#loadedAt + MIN_RELOAD_GAP_MS - performance.now()));
      this.#nextLoad = undefined;
      this.#loadedAt = performance.now();
      return (this.#catalogue = await loadCatalogue(this.#transport));
    })());
  }
}

/** Keeps the first version of each kind, which in discovery's order is the preferred one. */
export function onePerKind(resources: readonly ApiResource[]): ApiResource[] {
  const chosen = new Map<string, ApiResource>();
  for (const resource of resources) if (!chosen.has(kindKey(resource))) chosen.set(kindKey(resource), resource);
  return [...chosen.values()];
}
