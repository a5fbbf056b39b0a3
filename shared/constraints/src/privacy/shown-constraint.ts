import type { DETAIL_LEVELS, LabelSelector } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type {
  ConstraintType,
  Effect,
  QuotaFigure,
  Remediation,
  ResourceTarget,
  Severity,
  Source,
} from '../constraint.ts';

export type DetailLevel = (typeof DETAIL_LEVELS)[number];

/** Stands in for a name that the reader may not see. */
export const REDACTED = 'redacted';

export type AffectedWorkload = { kind: string; name: string; matchReason: string };

/** A constraint as it travels: what one reader may know of it. */
export type ConstraintRecord = {
  /** Stable, and usable in the place of the name. It gives nothing away when the name is hidden. */
  uid: string;
  name: string;
  namespace?: string;
  /** `Unknown` when a NotificationPolicy hides it. */
  constraintType: ConstraintType;
  effect: Effect;
  severity: Severity;
  detailLevel: DetailLevel;
  /** The kind always; the name and namespace only with the record's. */
  source: Omit<Source, 'name'> & { name?: string };
  /** A stock sentence for the type, unless the reader may know more. */
  summary: string;
  remediation: Remediation;
  contact?: string;
  /** Of the reader's namespace only, and at most `MAX_AFFECTED_WORKLOADS`. */
  affectedWorkloads: AffectedWorkload[];
  affectedWorkloadCount: number;
  metrics?: Record<string, QuotaFigure>;
  ports?: string[];
  tags: string[];
  /** The rest is for those who may read the source. */
  affectedNamespaces?: string[];
  namespaceSelector?: LabelSelector;
  workloadSelector?: LabelSelector;
  resourceTargets?: ResourceTarget[];
  details?: JsonObject;
};

declare const redacted: unique symbol;

/** Only a `View` makes one. Whatever builds an output takes this type, so that a `Constraint` cannot reach it. */
export type ShownConstraint = ConstraintRecord & { readonly [redacted]: true };

export const MAX_AFFECTED_WORKLOADS = 50;
