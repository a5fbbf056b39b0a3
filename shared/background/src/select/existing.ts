import { compileSelector, type KubeObject } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import type { CompiledPolicy, Rule, RuleInput } from '@reeve/engine';
import { backgroundRules, coversExisting, isClassic, isTicked, type RuleLedger } from '@reeve/policies';
import { policyToken } from '@reeve/requests';
import { ancestorsOf } from '../outputs/origin.ts';
import type { Inheritance } from './inheritance.ts';
import type { Screening } from './screening.ts';

export interface TickScope {
  ledger: Pick<RuleLedger, 'covers'>;
  /** Namespaces that the webhooks do not see. */
  exemptNamespaces: readonly string[];
  configuration: { readonly current: Pick<Configuration, 'isFiltered' | 'webhooks'> };
}

export interface Pass extends TickScope {
  screening: Screening;
  /** Whether the pass is for a change of the policy, rather than for a tick. */
  policyChanged?: boolean;
  inherits?: Inheritance;
}

async function isSeenByWebhooks(
  input: RuleInput,
  { exemptNamespaces, configuration, screening }: Pass,
): Promise<boolean> {
  const object = input.object as KubeObject;
  const { namespaceSelector, objectSelector } = configuration.current.webhooks;
  const isNamespace = input.resource.kind === 'Namespace' && input.resource.group === '';
  const namespace = isNamespace ? input.name : input.namespace;
  if (exemptNamespaces.includes(namespace) || configuration.current.isFiltered(input)) return false;
  if (objectSelector && !compileSelector(objectSelector)(object.metadata.labels)) return false;
  if (!namespaceSelector || namespace === '') return true;
  const home = isNamespace ? object : await screening.namespace(namespace);
  return compileSelector(namespaceSelector)(home?.metadata.labels);
}

/** Whether a pass would consider this stored object for the rule, before match and conditions. */
export async function isInTickScope(
  policy: CompiledPolicy,
  rule: Rule,
  input: RuleInput,
  pass: Pass,
): Promise<boolean> {
  const object = input.object as KubeObject;
  const { action } = rule;
  if (!isTicked(rule) || object.metadata.deletionTimestamp) return false;
  if (action.type === 'mutateExisting' && action.onChangeOnly && !pass.policyChanged) return false;
  const makers = (rule.skipBackgroundRequests && ancestorsOf(object)) || [];
  if (coversExisting(rule)) {
    // What stems from a policy would feed it for ever.
    if (makers.includes(policyToken(policy.ref))) return false;
    // Kyverno's resource filters hold for the CEL kinds' existing objects, and not for the classic kinds'.
    return isClassic(policy.ref) || !pass.configuration.current.isFiltered(input);
  }
  if (pass.inherits?.(rule, object)) return true;
  // Otherwise a tick only recovers what admission would have done when the object was created.
  const isRecent = pass.ledger.covers(policy, rule, object.metadata.creationTimestamp);
  return isRecent && makers.length === 0 && isSeenByWebhooks(input, pass);
}

/** The names of the rules that a tick, or a change of the policy, runs for an existing object. */
export async function rulesForExisting(policy: CompiledPolicy, object: KubeObject, pass: Pass): Promise<string[]> {
  const { screening } = pass;
  const input = await screening.inputOf(object);
  const names: string[] = [];
  for (const rule of backgroundRules(policy)) {
    const applies = (await isInTickScope(policy, rule, input, pass))
      ? await screening.applies(policy, rule, input)
      : 'no';
    if (applies !== 'no') names.push(rule.name);
    if (applies === 'yes' && policy.applyRules === 'One') break;
  }
  return names;
}
