import { refOf, type KubeObject } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import { recordResults, type EventRecorder } from '@reeve/events';
import { inputOf, type LookupSources } from '@reeve/lookups';
import { repeatedFindingOf } from '@reeve/reports';
import type { Runtime } from '@reeve/runtime';
import type { KnownReports } from '../reports/known-reports.ts';
import type { ReportWriter } from '../reports/report-writer.ts';
import { evaluate } from './evaluate.ts';
import type { KindScanOptions } from './kind-scan.ts';
import type { Plan } from './plans.ts';

export interface ScanSources {
  lookups: LookupSources;
  writer: ReportWriter;
  known: Pick<KnownReports, 'of'>;
  events: EventRecorder;
  /** The configuration, if its filters apply to scans. */
  filters(): Configuration | undefined;
}

/** Events come with a change of the report, so a scan that finds nothing new writes nothing at all. */
export function resourceScanner(sources: ScanSources, metrics: Runtime['metrics']): KindScanOptions['scan'] {
  const scanned = metrics.counter('scanned_resources_total', 'Evaluations of existing resources');
  const isHidden = (object: KubeObject, { steps: [step] }: Plan): boolean =>
    step !== undefined && sources.filters()?.isFiltered(inputOf(object, step.served)) === true;
  return async (object, plan) => {
    const subject = { ...refOf(object), uid: object.metadata.uid ?? '' };
    // A finalizer can keep a resource for good, so its report is kept true. A new one could hold up a deletion.
    if (object.metadata.deletionTimestamp && !sources.known.of(subject)) return { findings: [], unanswered: false };
    const { results, unanswered } = await evaluate(
      object,
      isHidden(object, plan) ? { ...plan, steps: [] } : plan,
      sources.lookups,
    );
    scanned.inc();
    const findings = results.map(repeatedFindingOf);
    if (await sources.writer.change(subject, { scanned: { findings, at: Date.now() } }))
      recordResults(sources.events, { source: 'scan', subject, results, blocked: false });
    return { findings, unanswered };
  };
}
