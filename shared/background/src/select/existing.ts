import type { KubeObject } from '@reeve/api';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import { backgroundRules, coversExisting, isTicked, type RuleLedger } from '@reeve/policies';
import { policyToken } from '@reeve/requests';
import { ancestorsOf } from '../outputs/origin.ts';
import type { Screening } from './screening.ts';

export interface TickScope {
  ledger: Pick<RuleLedger, 'covers'>;
  /** Namespaces that the webhooks do not see. */
  exemptNamespaces: readonly string[];
}

/** Whether a tick would consider this object for the rule, before match and conditions. */
export function isInTickScope(policy: CompiledPolicy, rule: Rule, object: KubeObject, scope: TickScope): boolean {
  if (!isTicked(rule) || object.metadata.deletionTimestamp) return false;
  const makers = (rule.skipBackgroundRequests && ancestorsOf(object)) || [];
  // What stems from a policy would feed it for ever.
  if (coversExisting(rule)) return !makers.includes(policyToken(policy.ref));
  // Otherwise a tick only recovers what admission would have done when the object was created.
  const namespace = object.kind === 'Namespace' ? object.metadata.name : object.metadata.namespace;
  const seenByWebhooks = !scope.exemptNamespaces.includes(namespace ?? '') && makers.length === 0;
  return seenByWebhooks && scope.ledger.covers(policy, rule, object.metadata.creationTimestamp);
}

/** The names of the rules that a tick, or a change of the policy, runs for an existing object. */
export async function rulesForExisting(
  policy: CompiledPolicy,
  object: KubeObject,
  scope: TickScope,
  screening: Screening,
): Promise<string[]> {
  const input = await screening.inputOf(object);
  const names: string[] = [];
  for (const rule of backgroundRules(policy)) {
    const applies = isInTickScope(policy, rule, object, scope) ? await screening.applies(rule, input) : 'no';
    if (applies !== 'no') names.push(rule.name);
    if (applies === 'yes' && policy.applyRules === 'One') break;
  }
  return names;
}
