import type { KubeObject, ObjectRef } from '@reeve/api';
import { compilePolicy, type CompiledPolicy, type PolicyProblem, type PolicyRef } from '@reeve/engine';
import type { Json } from '@reeve/json';
import { policyToken } from '@reeve/requests';
import * as z from 'zod';

export const POLICY_KINDS = [
  { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', definition: 'clusterpolicies.kyverno.io' },
  { apiVersion: 'kyverno.io/v1', kind: 'Policy', definition: 'policies.kyverno.io' },
] as const;

/** A policy as it is in the cluster. It may have got there without Reeve's check, and then may not compile. */
export interface StoredPolicy {
  key: string;
  ref: PolicyRef;
  uid: string;
  generation: number;
  resourceVersion: string;
  compiled: CompiledPolicy | undefined;
  problems: PolicyProblem[];
  status: Json | undefined;
}

export function policyObjectRef(ref: PolicyRef): ObjectRef {
  return { apiVersion: 'kyverno.io/v1', kind: ref.kind, namespace: ref.namespace, name: ref.name };
}

/** The CRD that serves a policy. */
export function definitionRef({ kind }: PolicyRef): ObjectRef {
  const name = POLICY_KINDS.find((each) => each.kind === kind)?.definition ?? '';
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name };
}

export function describeProblems(problems: readonly PolicyProblem[]): string {
  return problems.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('; ');
}

/** Compiles only when `previous` is of another version. */
export function toStoredPolicy(object: KubeObject, previous?: StoredPolicy): StoredPolicy {
  const { uid = '', generation = 0, resourceVersion = '', namespace, name = '' } = object.metadata;
  if (previous?.uid === uid && previous.generation === generation)
    return { ...previous, resourceVersion, status: object.status };
  const ref: PolicyRef = namespace ? { kind: 'Policy', namespace, name } : { kind: 'ClusterPolicy', name };
  const compilation = compilePolicy(object);
  const outcome = compilation.ok
    ? { compiled: compilation.policy, problems: [] }
    : { compiled: undefined, problems: compilation.problems };
  return { key: policyToken(ref), ref, uid, generation, resourceVersion, status: object.status, ...outcome };
}

const conditionsSchema = z.object({
  conditions: z.array(
    z.looseObject({ type: z.string(), status: z.string(), observedGeneration: z.number().optional() }),
  ),
});

export function conditionsOf(policy: StoredPolicy): z.infer<typeof conditionsSchema>['conditions'] {
  return conditionsSchema.safeParse(policy.status).data?.conditions ?? [];
}

/** Whether the webhooks cover this very version. */
export function isReady(policy: StoredPolicy): boolean {
  const ready = conditionsOf(policy).find(({ type }) => type === 'Ready');
  return ready?.status === 'True' && ready.observedGeneration === policy.generation;
}
