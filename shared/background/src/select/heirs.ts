import type { KubeObject } from '@reeve/api';
import type { CompiledException, CompiledPolicy } from '@reeve/engine';
import type { KubeClient } from '@reeve/kube';
import { isSynchronised } from '@reeve/policies';
import { rulesForExisting, type TickScope } from './existing.ts';
import { Screening } from './screening.ts';

export interface HeirSearch extends Pick<TickScope, 'configuration'> {
  kube: KubeClient;
  exceptions: readonly CompiledException[];
  /** The rules that the run has evaluated. */
  judged: readonly string[];
}

/**
 * The other synchronised rules that the next pass would run for the trigger, by `generateExisting`. One of them may
 * want an output that a run is about to give up, as a renamed rule does, and the run may have come before that pass.
 */
export async function findHeirs(
  policy: CompiledPolicy,
  trigger: KubeObject,
  { kube, exceptions, configuration, judged }: HeirSearch,
): Promise<string[]> {
  const others = policy.rules.filter((rule) => isSynchronised(rule) && !judged.includes(rule.name));
  if (others.length === 0) return [];
  const screening = new Screening(kube, exceptions, () => undefined);
  const pass = { screening, configuration, ledger: { covers: () => false }, exemptNamespaces: [] };
  const selected = await rulesForExisting(policy, trigger, pass);
  return others.map(({ name }) => name).filter((name) => selected.includes(name));
}
