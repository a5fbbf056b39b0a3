import { CLUSTER_POLICY_REPORT, POLICY_REPORT } from '@reeve/api';
import type { KubeClient } from '@reeve/kube';
import { findingSchema, REPORT_LABELS, Tally } from '@reeve/reports';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { CLUSTER } from '../board/names.ts';

/** The results in the cluster's reports, counted by namespace. Those of ClusterPolicyReports are under `CLUSTER`. */
export interface Census {
  at: number;
  scopes: Map<string, Tally>;
}

const LIFE_MS = 15_000;
const resultsSchema = z.array(findingSchema.pick({ policy: true, source: true, result: true }));

async function takeCensus(kube: Pick<KubeClient, 'pages'>): Promise<Census> {
  const census: Census = { at: Date.now(), scopes: new Map() };
  for (const kind of [POLICY_REPORT, CLUSTER_POLICY_REPORT]) {
    for await (const { items } of kube.pages({ ...kind, selector: { matchLabels: REPORT_LABELS } })) {
      for (const { metadata, results } of items) {
        const scope = metadata.namespace ?? CLUSTER;
        const tally = census.scopes.get(scope) ?? new Tally();
        census.scopes.set(scope, tally);
        for (const result of resultsSchema.safeParse(results).data ?? []) tally.count(result);
      }
    }
  }
  return census;
}

/** Reports are read only while somebody looks, a page at a time, and once for all who do. */
export function censusTaker(kube: Pick<KubeClient, 'pages'>): () => Promise<Census> {
  const cache = new LRUCache<'census', Census>({ max: 1, ttl: LIFE_MS, fetchMethod: () => takeCensus(kube) });
  return () => cache.forceFetch('census');
}
