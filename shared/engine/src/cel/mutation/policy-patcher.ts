import type { MutatingPolicy } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { RuleInput, Verdict } from '../../rule.ts';
import type { Activation } from '../activation.ts';
import { compileAuditAnnotations } from '../audit-annotations.ts';
import type { Scope } from '../scope.ts';
import { compileMutations } from './mutations.ts';

export type MutatingSpec = MutatingPolicy['spec'];

/** Patches `subject`, which has to be the activation's `object`. */
export type PolicyPatcher = (
  activation: Activation,
  subject: Pick<RuleInput, 'object' | 'resource'>,
) => { object: JsonObject; properties: Verdict['properties'] };

export const failureOf = (reason: string): string => `failed to evaluate policy: ${reason}`;

/** Each mutation reads `object` as the one before left it. A variable keeps the value that it had when first read. */
export function compilePolicyPatcher(spec: MutatingSpec, scope: Scope): PolicyPatcher {
  const patchers = compileMutations(spec.mutations, scope, spec.evaluation?.useServerSideApply ? 'allow' : 'refuse');
  const annotate = compileAuditAnnotations(spec.auditAnnotations, scope);
  return (activation, subject) => {
    let { object } = subject;
    for (const patch of patchers) {
      object = patch(activation, object, subject.resource);
      activation.subject = object;
    }
    return { object, properties: annotate(activation) };
  };
}
