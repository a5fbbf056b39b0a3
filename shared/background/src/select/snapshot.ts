import type { KubeObject } from '@reeve/api';
import type { CompiledPolicy } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { backgroundRules, coversExisting, isGenerateRule } from '@reeve/policies';
import { project } from '../plan/event-data.ts';

/** What a match, and the worker's own bookkeeping, read of a trigger. */
const ALWAYS = ['name', 'namespace', 'uid', 'resourceVersion', 'labels', 'annotations'].map((key) => ['metadata', key]);
/** Past this, reading the trigger costs less than carrying it. */
const MAX_BYTES = 2_048;

/**
 * What the named rules read of a listed trigger, so that a worker can make its first outputs without reading it again.
 * `undefined` when the trigger must be read live: for a patch, for a Secret, or because there is too much of it. So too
 * without `generateExisting`: such a rule finds only new triggers, whose later versions may be waiting in the live lane.
 */
export function snapshotOf(
  policy: CompiledPolicy,
  names: readonly string[],
  trigger: KubeObject,
): JsonObject | undefined {
  const rules = backgroundRules(policy).filter(({ name }) => names.includes(name));
  if (trigger.kind === 'Secret' || !rules.every((rule) => isGenerateRule(rule) && coversExisting(rule)))
    return undefined;
  const parts = project(trigger, [...ALWAYS, ...rules.flatMap(({ reads }) => reads.object)]);
  return JSON.stringify(parts).length <= MAX_BYTES ? parts : undefined;
}
