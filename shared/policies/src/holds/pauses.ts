import type { KubeObject, ObjectRef } from '@reeve/api';
import type { InstallNames } from '@reeve/install';
import * as z from 'zod';

const DATA_KEY = 'pauses.json';
const PAUSES_FORMAT = 1;

const pauseSchema = z.object({
  /** Absent when everything is paused. Any kind is read, so that a later release's kinds hold up nothing here. */
  policy: z.object({ kind: z.string(), namespace: z.string().optional(), name: z.string() }).optional(),
  since: z.iso.datetime(),
  reason: z.string().optional(),
});
export type Pause = z.infer<typeof pauseSchema>;
export type PausedPolicy = NonNullable<Pause['policy']>;

const storedSchema = z.object({ format: z.literal(PAUSES_FORMAT), pauses: z.array(pauseSchema) });

export function pausesRef({ namespace, pauses: name }: Pick<InstallNames, 'namespace' | 'pauses'>): ObjectRef {
  return { apiVersion: 'v1', kind: 'ConfigMap', namespace, name };
}

/** The pauses in the ConfigMap. `undefined` when it cannot be read, as when a later release wrote it. */
export function parsePauses(configMap: KubeObject | undefined): Pause[] | undefined {
  if (!configMap) return [];
  try {
    return storedSchema.parse(JSON.parse(z.object({ [DATA_KEY]: z.string() }).parse(configMap.data)[DATA_KEY])).pauses;
  } catch {
    return undefined;
  }
}

/** The ConfigMap's `data`. */
export function formatPauses(pauses: readonly Pause[]): Record<string, string> {
  return { [DATA_KEY]: JSON.stringify({ format: PAUSES_FORMAT, pauses }) };
}

export function isSamePolicy(a: PausedPolicy | undefined, b: PausedPolicy | undefined): boolean {
  return a?.kind === b?.kind && a?.namespace === b?.namespace && a?.name === b?.name;
}
