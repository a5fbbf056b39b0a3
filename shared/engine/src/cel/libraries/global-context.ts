import type { Value } from '@reeve/cel';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import { lookupFn, type Library } from './host.ts';

/** A missing entry is null, but a missing projection of an entry that exists is an error. */
function read(cluster: ClusterView, name: string, projection = ''): Value {
  const data = cluster.globalEntry(name, projection || undefined);
  if (data !== undefined || cluster.globalEntry(name) === undefined) return data ?? null;
  throw new EvaluationError(`projection "${projection}" not found in global context entry "${name}"`);
}

export const GLOBAL_CONTEXT_LIBRARY: Library = ['string', 'string, string'].flatMap((parameters) =>
  lookupFn<[string]>(`globalContext.Get(${parameters}): dyn`, 'failed to get global reference', read),
);
