import type { ConstraintReportStatus } from '@reeve/api';
import { REDACTED, type DetailLevel, type Severity, type ShownConstraint } from '@reeve/constraints';

const SCHEMA_VERSION = '1';
/** Well below what etcd takes. */
const MAX_LISTED_BYTES = 512 * 2 ** 10;
const MAX_LISTED_WORKLOADS = 20;

type Entry = ConstraintReportStatus['constraints'][number];
type MachineEntry = ConstraintReportStatus['machineReadable']['constraints'][number];

function entriesOf(shown: ShownConstraint, time: string): [Entry, MachineEntry] {
  const { uid, constraintType, severity, effect, source, affectedWorkloadCount, remediation, metrics, tags } = shown;
  const name = shown.name === REDACTED && shown.namespace === undefined ? 'cluster-policy' : shown.name;
  const affectedWorkloads = shown.affectedWorkloads.slice(0, MAX_LISTED_WORKLOADS);
  return [
    {
      name,
      type: constraintType,
      severity,
      affectedWorkloads: affectedWorkloads.map((workload) => `${workload.kind}/${workload.name}`),
      message: shown.summary,
      source: source.kind,
      lastSeen: time,
    },
    {
      uid,
      name,
      constraintType,
      severity,
      effect,
      sourceRef: { apiVersion: source.apiVersion, kind: source.kind, name: source.name, namespace: source.namespace },
      affectedWorkloads,
      affectedWorkloadCount,
      remediation,
      metrics,
      tags,
      lastObserved: time,
    },
  ];
}

/** Counts every constraint, and lists the worst as far as they fit. `time` is the only part that depends on the clock. */
export function reportStatus(
  shown: readonly ShownConstraint[],
  detailLevel: DetailLevel,
  time: string,
): ConstraintReportStatus {
  const count = (severity: Severity): number => shown.filter((each) => each.severity === severity).length;
  const listed: [Entry, MachineEntry][] = [];
  let bytes = 0;
  for (const constraint of shown) {
    const entries = entriesOf(constraint, time);
    bytes += Buffer.byteLength(JSON.stringify(entries));
    if (bytes > MAX_LISTED_BYTES) break;
    listed.push(entries);
  }
  return {
    constraintCount: shown.length,
    criticalCount: count('Critical'),
    warningCount: count('Warning'),
    infoCount: count('Info'),
    lastUpdated: time,
    constraints: listed.map(([entry]) => entry),
    machineReadable: {
      schemaVersion: SCHEMA_VERSION,
      generatedAt: time,
      detailLevel,
      tags: [...new Set(shown.flatMap(({ tags }) => tags))].sort(),
      constraints: listed.map(([, entry]) => entry),
    },
  };
}
