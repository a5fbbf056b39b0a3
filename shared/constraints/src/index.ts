export { CONSTRAINT_SEVERITIES, controllerOf, DETAIL_LEVELS, type OwnerRef } from '@reeve/api';
export { attribute, attributeDenial, attributeRefusal, type Cause } from './attribution/causes.ts';
export { readRefusal, type Refusal } from './attribution/refusal.ts';
export {
  CONSTRAINT_TYPES,
  EFFECTS,
  isAtLeast,
  worstFirst,
  type AdapterName,
  type Constraint,
  type ConstraintType,
  type Effect,
  type QuotaFigure,
  type Remediation,
  type ResourceTarget,
  type Severity,
  type Source,
  type Step,
} from './constraint.ts';
export { ConstraintIndex, type ConstraintChange, type ConstraintFilter } from './constraint-index.ts';
export { NotificationPolicies, type NotificationPolicy } from './notification-policies.ts';
export { Grants } from './privacy/grants.ts';
export { Privacy } from './privacy/privacy.ts';
export { topOwnerOf } from './owners.ts';
export { forShell } from './privacy/remediation.ts';
export {
  REDACTED,
  type AffectedWorkload,
  type ConstraintRecord,
  type DetailLevel,
  type ShownConstraint,
} from './privacy/shown-constraint.ts';
export type { View, Viewer } from './privacy/view.ts';
export type { Labels, Place, Reach, Subject } from './reach.ts';
export { readWorkloadName } from './workload-name.ts';
export { subjectOf, Workloads, type Workload } from './workloads.ts';
