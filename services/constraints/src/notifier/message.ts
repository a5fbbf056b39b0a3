import { splitApiVersion } from '@reeve/api';
import {
  REDACTED,
  type AffectedWorkload,
  type OwnerRef,
  type Severity,
  type ShownConstraint,
  type View,
} from '@reeve/constraints';
import { isObjection, severityOf, type Notification } from './notification.ts';

/** A notification as its readers may know it. Every channel words its output from this alone. */
export interface Message {
  occasion: Notification['occasion'];
  at: number;
  namespace: string;
  constraint: ShownConstraint;
  severity: Severity;
  /** Absent for a change. */
  workload?: OwnerRef;
  reason?: string;
}

/** What programs get, from a webhook and in an Event's annotation. */
export type Payload = Pick<
  ShownConstraint,
  'constraintType' | 'effect' | 'summary' | 'remediation' | 'metrics' | 'tags' | 'detailLevel'
> &
  Partial<
    Record<`${'source' | 'workload'}${'Kind' | 'Name' | 'Namespace'}` | 'constraintNamespace' | 'reason', string>
  > &
  Record<'schemaVersion' | 'occasion' | 'constraintUid' | 'constraintName' | 'sourceGvr' | 'observedAt', string> & {
    severity: Severity;
    affectedWorkloads?: AffectedWorkload[];
  };

export const SCHEMA_VERSION = '1';
export const MAX_REASON_LENGTH = 2_048;

const VERBS = {
  Blocked: 'is blocked by',
  Violated: 'violates',
  Added: 'was added',
  Changed: 'was changed',
  Removed: 'was removed',
} as const;

export async function toMessage(notification: Notification, view: View): Promise<Message> {
  const { occasion, at, namespace } = notification;
  const common = { occasion, at, namespace, severity: severityOf(notification) };
  if (isObjection(notification)) {
    const { constraint, said } = await view.showObjection(notification.constraint, notification.reason);
    return { ...common, constraint, workload: notification.workload, reason: said?.slice(0, MAX_REASON_LENGTH) };
  }
  const [constraint] = await view.show([notification.constraint]);
  if (!constraint) throw new Error('the privacy boundary gave no record');
  return { ...common, constraint };
}

export function nameOf({ name, source }: ShownConstraint): string {
  const kind = source.kind === REDACTED ? 'constraint' : source.kind;
  return name === REDACTED ? `a ${kind}` : `${kind} ${name}`;
}

/** Such as `Deployment web is blocked by ResourceQuota compute`. */
export function headlineOf({ occasion, constraint, workload }: Message): string {
  if (workload) return `${workload.kind} ${workload.name} ${VERBS[occasion]} ${nameOf(constraint)}`;
  return `${nameOf(constraint)} ${VERBS[occasion]}`.replace(/^./, (first) => first.toUpperCase());
}

/** What to do, and whom to ask. There is nothing to do about a constraint that is gone. */
export function adviceOf({ occasion, constraint: { remediation, contact } }: Message): string {
  if (occasion === 'Removed') return '';
  return contact && !remediation.summary.includes(contact)
    ? `${remediation.summary} Contact: ${contact}`
    : remediation.summary;
}

export function payloadOf({ occasion, at, namespace, constraint, severity, workload, reason }: Message): Payload {
  const { source, constraintType, effect, summary, remediation, metrics, tags, detailLevel } = constraint;
  const { group, version } = splitApiVersion(source.apiVersion);
  return {
    schemaVersion: SCHEMA_VERSION,
    occasion,
    constraintUid: constraint.uid,
    constraintName: constraint.name,
    constraintNamespace: constraint.namespace,
    constraintType,
    severity,
    effect,
    sourceGvr: [group, version, source.resource].filter(Boolean).join('/'),
    sourceKind: source.kind,
    sourceName: source.name,
    sourceNamespace: source.namespace,
    workloadKind: workload?.kind,
    workloadName: workload?.name,
    workloadNamespace: namespace || undefined,
    affectedWorkloads: workload ? undefined : constraint.affectedWorkloads,
    reason,
    summary,
    remediation,
    metrics,
    tags,
    detailLevel,
    observedAt: new Date(at).toISOString(),
  };
}
