import { createHash } from 'node:crypto';
import type { Constraint, ConstraintType } from '../constraint.ts';
import type { Workload } from '../workloads.ts';
import { remediationOf } from './remediation.ts';
import { MAX_AFFECTED_WORKLOADS, REDACTED, type ConstraintRecord, type ShownConstraint } from './shown-constraint.ts';
import type { Sight } from './sight.ts';

const STOCK_SENTENCES: Record<ConstraintType, string> = {
  NetworkIngress: 'A network policy restricts incoming traffic.',
  NetworkEgress: 'A network policy restricts outgoing traffic.',
  Admission: 'An admission rule checks or changes what is created here.',
  ResourceLimit: 'A limit applies to the resources that may be used.',
  MeshPolicy: 'A service mesh policy governs traffic.',
  MissingResource: 'A resource that is needed does not exist.',
  Unknown: 'A policy applies.',
};

const HIDDEN_SOURCE = { apiVersion: '', kind: REDACTED, resource: '' };

function sourceOf({ source, adapter }: Constraint, sight: Sight): ConstraintRecord['source'] {
  const { apiVersion, kind, resource } = source;
  if (!sight.type) return HIDDEN_SOURCE;
  if (sight.name) return source;
  // These kinds are named by whoever wrote the policy, after what it checks.
  return adapter === 'gatekeeper' || adapter === 'generic' ? HIDDEN_SOURCE : { apiVersion, kind, resource };
}

/** A uid ends in its rule's name. The source's UID in it keeps that from being guessed back from the hash. */
const opaque = (uid: string): string => createHash('sha256').update(uid).digest('hex').slice(0, 24);

function fromSource(constraint: Constraint, sight: Sight): Partial<ConstraintRecord> {
  const { affectedNamespaces, namespaceSelector, workloadSelector, resourceTargets } = constraint;
  const facts = Object.entries(constraint.details).filter(([key]) => sight.ports || !/ports$/i.test(key));
  return {
    affectedNamespaces,
    namespaceSelector,
    workloadSelector,
    resourceTargets,
    details: Object.fromEntries(facts),
  };
}

/** The one place where a `ShownConstraint` is made. It copies what `sight` allows, so a new field is hidden until it is added here. */
export function redact(
  constraint: Constraint,
  sight: Sight,
  { namespace, workloads }: { namespace: string | undefined; workloads: readonly Workload[] },
): ShownConstraint {
  const constraintType = sight.type ? constraint.constraintType : 'Unknown';
  const isTold = sight.level !== 'summary';
  const sentences = [
    isTold ? constraint.summary : STOCK_SENTENCES[constraintType],
    sight.source && constraint.particulars,
  ];
  const matchReason = constraint.reach.selects ? 'selected' : 'in the namespace';
  const record: Omit<ConstraintRecord, 'remediation'> = {
    uid: sight.name ? constraint.uid : opaque(constraint.uid),
    name: sight.name ? constraint.name : REDACTED,
    namespace: sight.name ? constraint.namespace : undefined,
    constraintType,
    effect: constraint.effect,
    severity: constraint.severity,
    detailLevel: sight.level,
    source: sourceOf(constraint, sight),
    summary: sentences.filter(Boolean).join(' '),
    contact: sight.contact,
    affectedWorkloads: workloads
      .slice(0, MAX_AFFECTED_WORKLOADS)
      .map(({ kind, name }) => ({ kind, name, matchReason })),
    affectedWorkloadCount: workloads.length,
    metrics: sight.quota ? constraint.metrics : undefined,
    ports: sight.ports ? constraint.ports : undefined,
    tags: sight.type ? constraint.tags : [],
    ...(sight.source && fromSource(constraint, sight)),
  };
  const remediation = remediationOf(record, namespace, isTold ? constraint.remediationHint : undefined);
  return { ...record, remediation } as ShownConstraint;
}
