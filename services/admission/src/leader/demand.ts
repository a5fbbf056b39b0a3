import type { LabelSelector } from '@reeve/api';
import type { CompiledPolicy } from '@reeve/engine';
import type { Family, Placement } from '@reeve/webhooks';
import type { Interest, WebhookRule } from './webhook-rules.ts';

export type MatchCondition = { name: string; expression: string };

/** What one policy asks of the webhooks of one family. */
export interface Demand extends Placement {
  family: Family;
  policy: CompiledPolicy;
  /** From a classic policy, whose kinds are looked up and merged with those of others. */
  interests: readonly Interest[];
  /** From a CEL policy, which writes them out. */
  rules: readonly WebhookRule[];
  /** They only spare calls: the engine checks them too. */
  conditions: readonly MatchCondition[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchPolicy?: 'Exact' | 'Equivalent';
}

export function onlyNamespace(name: string): LabelSelector {
  return { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: [name] }] };
}

/** A synchronised rule must hear of a trigger that ceases to match. */
export function onlyForCreation({ name, expression }: MatchCondition): MatchCondition {
  return { name, expression: `request.operation != 'CREATE' || (${expression})` };
}
