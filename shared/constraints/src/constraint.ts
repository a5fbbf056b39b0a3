import { CONSTRAINT_SEVERITIES, type LabelSelector } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { Reach } from './reach.ts';

export const CONSTRAINT_TYPES = [
  'NetworkIngress',
  'NetworkEgress',
  'Admission',
  'ResourceLimit',
  'MeshPolicy',
  'MissingResource',
  'Unknown',
] as const;
export type ConstraintType = (typeof CONSTRAINT_TYPES)[number];

export const EFFECTS = [
  'deny',
  'restrict',
  'warn',
  'audit',
  'limit',
  'require',
  'intercept',
  'mutate',
  'generate',
  'missing',
  'unknown',
] as const;
export type Effect = (typeof EFFECTS)[number];

export type Severity = (typeof CONSTRAINT_SEVERITIES)[number];

export type AdapterName =
  | 'networkpolicy'
  | 'resourcequota'
  | 'limitrange'
  | 'webhookconfig'
  | 'cilium'
  | 'gatekeeper'
  | 'kyverno'
  | 'istio'
  | 'podsecurity'
  | 'validatingadmissionpolicy'
  | 'generic';

export type Step = {
  type: 'manual' | 'kubectl' | 'annotation' | 'yaml_patch' | 'link';
  description: string;
  command?: string;
  patch?: string;
  template?: string;
  url?: string;
  contact?: string;
  requiresPrivilege: 'developer' | 'namespace-admin' | 'cluster-admin';
};

export type Remediation = { summary: string; steps: Step[] };

/** The object that a record was made from. `resource` is its kind's plural. */
export type Source = { apiVersion: string; kind: string; resource: string; namespace?: string; name: string };

export type ResourceTarget = { apiGroups: string[]; resources: string[] };

/** `hard` and `used` are quantities, as Kubernetes writes them. */
export type QuotaFigure = { hard: string; used: string; unit: 'cores' | 'bytes' | 'count'; percentUsed: number };

/** One thing that can restrict a workload. It is never sent anywhere: outputs are made from a `ShownConstraint`. */
export interface Constraint {
  /** The source's UID, and `part` after a slash if there is one. */
  uid: string;
  name: string;
  /** Absent for cluster scope. Pod Security labels count as being in their namespace. */
  namespace?: string;
  source: Source;
  /**
   * Which of its source's records this is, by the name that a denial gives it: a classic rule (those that autogen made
   * belong to their `madeFrom`), a webhook, a binding, a Pod Security mode, `ingress` or `egress`.
   */
  part?: string;
  /** Changes when the source is edited, and not when only its status does, such as a quota's usage. */
  revision: string;
  adapter: AdapterName;
  constraintType: ConstraintType;
  effect: Effect;
  severity: Severity;
  /** One sentence, which names no namespace, address, port or principal. */
  summary: string;
  remediationHint: string;
  /** More sentences, for those who may read the source. */
  particulars?: string;
  /** Such as `5672/TCP`. */
  ports?: string[];
  /** Of a quota, by resource. */
  metrics?: Record<string, QuotaFigure>;
  /** As the source names them, so they may hold wildcards. */
  affectedNamespaces: string[];
  namespaceSelector?: LabelSelector;
  workloadSelector?: LabelSelector;
  resourceTargets: ResourceTarget[];
  details: JsonObject;
  tags: string[];
  /** Where it really applies. The selectors above only describe that. */
  reach: Reach;
}

export const isAtLeast = (severity: Severity, least: Severity): boolean =>
  CONSTRAINT_SEVERITIES.indexOf(severity) <= CONSTRAINT_SEVERITIES.indexOf(least);

type Sortable = Pick<Constraint, 'severity' | 'name' | 'uid'>;

const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export function worstFirst(a: Sortable, b: Sortable): number {
  const rank = CONSTRAINT_SEVERITIES.indexOf(a.severity) - CONSTRAINT_SEVERITIES.indexOf(b.severity);
  return rank || byText(a.name, b.name) || byText(a.uid, b.uid);
}
