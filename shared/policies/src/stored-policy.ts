import { KINDS, type KnownKind, type KubeObject, type ObjectRef } from '@reeve/api';
import {
  compilePolicy,
  isClassic,
  type CompiledPolicy,
  type PolicyKind,
  type PolicyProblem,
  type PolicyRef,
} from '@reeve/engine';
import { isJsonObject, jsonEquals, type Json, type JsonObject } from '@reeve/json';
import { POLICY_PREFIXES, policyToken } from '@reeve/requests';
import * as z from 'zod';
import { isDeleting } from './rule-traits.ts';

function storedKinds(role: KnownKind['role']): (KnownKind & { definition: string })[] {
  return KINDS.filter((kind) => kind.role === role && kind.family !== 'native').map((kind) => ({
    ...kind,
    definition: `${kind.plural}.${kind.group}`,
  }));
}

/** The API server runs its native kinds itself. */
export const POLICY_KINDS = storedKinds('policy').filter(({ kind }) => Object.hasOwn(POLICY_PREFIXES, kind));
export const DELETING_KINDS = POLICY_KINDS.filter(isDeleting);
export const EXCEPTION_KINDS = storedKinds('exception');

const entryOf = (ref: PolicyRef): (typeof POLICY_KINDS)[number] | undefined =>
  POLICY_KINDS.find(({ kind }) => kind === ref.kind);

/** A policy as it is in the cluster. It may have got there without Reeve's check, and then may not compile. */
export interface StoredPolicy {
  key: string;
  ref: PolicyRef;
  uid: string;
  generation: number;
  resourceVersion: string;
  /** Milliseconds since the epoch. */
  createdAt: number | undefined;
  compiled: CompiledPolicy | undefined;
  problems: PolicyProblem[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  /** As it was written. */
  spec: JsonObject;
  status: Json | undefined;
}

export function policyObjectRef(ref: PolicyRef): ObjectRef {
  return { apiVersion: entryOf(ref)?.apiVersion ?? '', kind: ref.kind, namespace: ref.namespace, name: ref.name };
}

/** The CRD that serves a policy. */
export function definitionRef(ref: PolicyRef): ObjectRef {
  const name = entryOf(ref)?.definition ?? '';
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name };
}

/** Compiles only when `previous` is of another version, or has other annotations: those leave the generation alone. */
export function toStoredPolicy(object: KubeObject, previous?: StoredPolicy): StoredPolicy {
  const { uid = '', generation = 0, resourceVersion = '', namespace, name = '' } = object.metadata;
  const { labels = {}, annotations = {} } = object.metadata;
  const present = { resourceVersion, labels, annotations, status: object.status };
  if (previous?.uid === uid && previous.generation === generation && jsonEquals(previous.annotations, annotations))
    return { ...previous, ...present };
  const ref: PolicyRef = { kind: object.kind as PolicyKind, ...(namespace && { namespace }), name };
  const spec = isJsonObject(object.spec) ? object.spec : {};
  const compilation = compilePolicy(object);
  const outcome = compilation.ok
    ? { compiled: compilation.policy, problems: [] }
    : { compiled: undefined, problems: compilation.problems };
  const createdAt = Date.parse(object.metadata.creationTimestamp ?? '') || undefined;
  return { key: policyToken(ref), ref, uid, generation, createdAt, spec, ...present, ...outcome };
}

const conditionsSchema = z.object({
  conditions: z.array(
    z.looseObject({ type: z.string(), status: z.string(), observedGeneration: z.number().optional() }),
  ),
});

/** A CEL policy keeps its conditions one level down. */
export function conditionsOf({ status }: StoredPolicy): z.infer<typeof conditionsSchema>['conditions'] {
  return conditionsSchema.safeParse((isJsonObject(status) && status.conditionStatus) || status).data?.conditions ?? [];
}

/** The condition that says whether the webhooks cover the policy. */
export function readinessOf(policy: StoredPolicy): ReturnType<typeof conditionsOf>[number] | undefined {
  return conditionsOf(policy).find(({ type }) => type === 'Ready' || type === 'WebhookConfigured');
}

/** Whether the webhooks cover this very version. A CEL policy that has no webhook need only compile. */
export function isReady(policy: StoredPolicy): boolean {
  if (isDeleting(policy.ref)) return policy.compiled !== undefined;
  if (policy.compiled?.admission === false && !isClassic(policy.ref)) return true;
  const ready = readinessOf(policy);
  return ready?.status === 'True' && ready.observedGeneration === policy.generation;
}
