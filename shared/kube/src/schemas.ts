import { splitApiVersion, type KindRef, type KindSchema, type Schema } from '@reeve/api';
import type { Json } from '@reeve/json';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { KubeClient } from './client.ts';

const schema: z.ZodType<Schema> = z.lazy(() =>
  z.object({
    $ref: z.string().optional(),
    allOf: z.array(schema).optional(),
    type: z.string().optional(),
    default: z.custom<Json>().optional(),
    nullable: z.boolean().optional(),
    items: schema.optional(),
    properties: z.record(z.string(), schema).optional(),
    additionalProperties: z.union([z.boolean(), schema]).optional(),
    'x-kubernetes-preserve-unknown-fields': z.boolean().optional(),
    'x-kubernetes-group-version-kind': z
      .array(z.object({ group: z.string(), version: z.string(), kind: z.string() }))
      .optional(),
  }),
);
const documentSchema = z.object({ components: z.object({ schemas: z.record(z.string(), schema) }) });
const indexSchema = z.object({ paths: z.record(z.string(), z.object({ serverRelativeURL: z.string() })) });

/**
 * The API server's own schemas. A document runs to megabytes, so callers share one download of it. Its address holds
 * its hash, so none that is kept can be stale.
 */
export class Schemas {
  readonly #kube: Pick<KubeClient, 'send'>;
  readonly #documents: LRUCache<string, Record<string, Schema>>;

  constructor(kube: Pick<KubeClient, 'send'>) {
    this.#kube = kube;
    this.#documents = new LRUCache({
      max: 16,
      ttl: 3_600_000,
      ttlAutopurge: true,
      ignoreFetchAbort: true,
      fetchMethod: async (path) => documentSchema.parse(await kube.send({ method: 'GET', path })).components.schemas,
    });
  }

  /** `undefined` when the server publishes none. */
  async of({ apiVersion, kind }: KindRef): Promise<KindSchema | undefined> {
    const { group, version } = splitApiVersion(apiVersion);
    const { paths } = indexSchema.parse(await this.#kube.send({ method: 'GET', path: '/openapi/v3' }));
    const address = paths[group ? `apis/${group}/${version}` : `api/${version}`]?.serverRelativeURL;
    if (!address) return undefined;
    const named = await this.#documents.forceFetch(address);
    const found = Object.entries(named).find(([, each]) =>
      each['x-kubernetes-group-version-kind']?.some((one) => one.group === group && one.kind === kind),
    );
    return found && { root: found[1], named, isBuiltIn: found[0].startsWith('io.k8s.api.') };
  }
}
