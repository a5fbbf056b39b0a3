import type { JsonObject } from '@reeve/json';
import { reportResultOf, summaryOf, type ReportResult } from '@reeve/reports';
import type { Subject } from '@reeve/offline';
import type { ApplyFlags } from './apply-command.ts';
import { statusOf, type Outcome } from './outcome.ts';

const REPORT_VERSION = 'openreports.io/v1alpha1';

function referenceTo({ object, payload }: Subject): JsonObject {
  if (payload !== undefined) return { name: payload };
  const { name, namespace, uid, resourceVersion } = object.metadata;
  return { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid, resourceVersion };
}

/** As in Kyverno: one ClusterReport for the cluster-wide policies, then a report for each namespaced policy. */
export function reportsOf(outcomes: Outcome[], flags: ApplyFlags, now: number): JsonObject[] {
  const reports = new Map<string, { kind: string; metadata: JsonObject; results: ReportResult[] }>([
    ['', { kind: 'ClusterReport', metadata: { name: 'merged' }, results: [] }],
  ]);
  for (const { subject, findings } of outcomes) {
    for (const finding of findings) {
      const { namespace, name } = finding.policy.ref;
      const key = namespace ? `${namespace}/${name}` : '';
      const report = reports.get(key) ?? { kind: 'PolicyReport', metadata: { namespace, name }, results: [] };
      const result = {
        ...reportResultOf(finding, now),
        result: statusOf(finding, flags),
        resources: [referenceTo(subject)],
      };
      report.results.push(result);
      reports.set(key, report);
    }
  }
  return [...reports.values()]
    .filter(({ results }) => results.length > 0)
    .map((report) => ({ apiVersion: REPORT_VERSION, ...report, summary: summaryOf(report.results) }));
}
