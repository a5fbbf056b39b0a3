import { createHash } from 'node:crypto';
import type { ConstraintProfileSpec, KubeObject } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import type { AdapterName, Constraint, Reach } from '@reeve/constraints';
import type { InstallNames } from '@reeve/install';
import { canonicalJson, type Json } from '@reeve/json';
import type { ApiResource } from '@reeve/kube';
import type { StoredPolicy } from '@reeve/policies';

type Essentials = 'constraintType' | 'effect' | 'severity' | 'summary' | 'remediationHint' | 'details';

/** A record, less what follows from its source. `reach` is the source's own namespace unless it says otherwise. */
export type Draft = Pick<Constraint, Essentials> & Partial<Omit<Constraint, Essentials | 'uid' | 'source' | 'adapter'>>;

/** What an adapter may know besides the object. */
export interface Surroundings {
  names: InstallNames;
  istioRootNamespace: string;
  /** Every version of every served kind, the preferred one first. The same array until that changes. */
  served(): readonly ApiResource[];
  configuration(): Configuration;
  storedPolicy(object: KubeObject): StoredPolicy | undefined;
  /** The ValidatingAdmissionPolicyBindings that name a policy. */
  bindingsOf(policy: string): readonly KubeObject[];
}

export interface Adapter {
  name: AdapterName;
  /** As `PLURAL.GROUP`, or `*.GROUP`. */
  claims: readonly string[];
  /** Set when its records also depend on `served`, `configuration` or `bindingsOf`, and so must be made again. */
  isContextual?: true;
  /** Throws when the object cannot be read. */
  parse(object: KubeObject, surroundings: Surroundings, profile?: ConstraintProfileSpec): Draft[];
}

/** How one kind is read. */
export interface Reading {
  resource: ApiResource;
  adapter: Adapter;
  profile?: ConstraintProfileSpec;
}

/** Shared by the records that have none, since there can be tens of thousands. */
const NONE: never[] = [];

export const digest = (value: Json | undefined): string =>
  createHash('sha256')
    .update(canonicalJson(value ?? null))
    .digest('base64url')
    .slice(0, 12);

/** Such as `1 rule` or `2 rules`. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const distinct = <T>(values: readonly T[]): T[] => [...new Set(values)];

/** All of one object's records. Throws when it cannot be read. */
export function recordsOf(
  object: KubeObject,
  { resource, adapter, profile }: Reading,
  surroundings: Surroundings,
): Constraint[] {
  const { uid = '', name = '', namespace, generation } = object.metadata;
  const source = { apiVersion: resource.apiVersion, kind: resource.kind, resource: resource.plural, namespace, name };
  const ownNamespace: Reach = { home: namespace };
  // The generic adapter weighs the profile against the object's own annotations.
  const severity = adapter.name === 'generic' ? undefined : profile?.severity;
  return adapter.parse(object, surroundings, profile).map((draft): Constraint => {
    const reach = draft.reach ?? ownNamespace;
    return {
      uid: draft.part === undefined ? uid : `${uid}/${draft.part}`,
      name: draft.name ?? name,
      namespace: draft.namespace ?? namespace,
      source,
      part: draft.part,
      revision: draft.revision ?? (generation === undefined ? digest(object.spec) : String(generation)),
      adapter: adapter.name,
      constraintType: draft.constraintType,
      effect: draft.effect,
      severity: severity ?? draft.severity,
      summary: draft.summary,
      remediationHint: draft.remediationHint,
      particulars: draft.particulars,
      ports: draft.ports,
      metrics: draft.metrics,
      affectedNamespaces: draft.affectedNamespaces ?? (reach.home === undefined ? NONE : [reach.home]),
      namespaceSelector: draft.namespaceSelector,
      workloadSelector: draft.workloadSelector,
      resourceTargets: draft.resourceTargets ?? NONE,
      details: draft.details,
      tags: draft.tags ?? NONE,
      reach: severity && reach.strengthIn ? withSeverity(reach, severity) : reach,
    };
  });
}

function withSeverity(reach: Reach, severity: Constraint['severity']): Reach {
  const strengthIn = reach.strengthIn?.bind(reach);
  return { ...reach, strengthIn: strengthIn && ((place) => ({ ...strengthIn(place), severity })) };
}
