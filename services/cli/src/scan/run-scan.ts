import { randomUUID } from 'node:crypto';
import { RESULT_STATUSES } from '@reeve/api';
import type { Bus } from '@reeve/bus';
import { SCAN_REQUESTS, scanProgressSchema, scanProgressSubject, type ScanRequest } from '@reeve/reporting';
import { pause, SettingError } from '@reeve/runtime';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import { counted, printData, printLines, tableLines } from '../output.ts';
import { printable } from '../printable.ts';
import type { ScanFlags } from './command.ts';
import { ScanState, type ScanSummary } from './scan-state.ts';

const POLL_MS = 100;
const PROGRESS_GAP_MS = 1_000;

/** The request is repeated, since nothing stores it for a replica that is just connecting. */
async function follow(bus: Bus, request: ScanRequest, signal: AbortSignal): Promise<ScanSummary> {
  const state = new ScanState(performance.now());
  const receive = (text: string): void => {
    const progress = scanProgressSchema.safeParse(JSON.parse(text)).data;
    if (progress) state.hear(progress, performance.now());
  };
  void bus.listen(scanProgressSubject(request.id), receive, signal);
  for (let shownAt = performance.now(); ;) {
    await pause(POLL_MS, signal);
    if (state.refusal !== undefined) throw new SettingError(state.refusal);
    const summary = state.outcome(performance.now());
    if (summary) return summary;
    bus.announce(SCAN_REQUESTS, request);
    if (performance.now() - shownAt < PROGRESS_GAP_MS) continue;
    shownAt = performance.now();
    if (state.total('resources') > 0) console.error(`Scanned ${state.total('done')} of ${state.total('resources')}`);
  }
}

function summaryLines({ resources, policies }: ScanSummary): string[] {
  const header = ['policy', 'source', ...RESULT_STATUSES].map((name) => name.toUpperCase());
  const rows = policies.map(({ policy, source, summary }) => [
    policy,
    source,
    ...RESULT_STATUSES.map((each) => `${summary[each]}`),
  ]);
  return [...(rows.length > 0 ? tableLines([header, ...rows]) : []), `Scanned ${counted(resources, 'resource')}.`];
}

/** Exits 1 if something could not be scanned or reported. A policy's violations are no failure of the scan. */
export function runScan(command: Command): Promise<void> {
  const { policy, namespace, output } = command.opts<ScanFlags>();
  return withInstallation(command, async (installation) => {
    const bus = await installation.connect('operator');
    if (
      namespace !== undefined &&
      !(await installation.kube.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace }))
    )
      throw new SettingError(`there is no namespace ${namespace}`);
    const summary = await follow(bus, { format: 1, id: randomUUID(), policy, namespace }, installation.lifetime.signal);
    if (output) printData(summary, output);
    else printLines(summaryLines(summary));
    for (const problem of summary.problems) console.error(`reeve: ${printable(problem)}`);
    if (summary.problems.length > 0) process.exitCode = 1;
  });
}
