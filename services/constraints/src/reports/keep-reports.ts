import { CONSTRAINT_REPORT, REEVE_GROUP } from '@reeve/api';
import type { Constraint } from '@reeve/constraints';
import { hasStatus } from '@reeve/kube';
import { feedWhileDefined } from '@reeve/machines';
import { messageOf, type Lifetime, type Runtime } from '@reeve/runtime';
import type { Replica } from '../replica.ts';
import { ReportQueue } from './report-queue.ts';
import { REPORTS, ReportWriter } from './report-writer.ts';

const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease', 'gatekeeper-system', 'kyverno-system'];
const COMPLAINT_GAP_MS = 10_000;

/** Keeps every namespace's report for one term. It starts by comparing them all, so nothing that the last leader had left to do is lost. */
export function keepReports(replica: Replica, { log, metrics }: Runtime, term: Lifetime): void {
  const { settings, names, index, workloads, privacy, notificationPolicies } = replica;
  const { signal } = term;
  const writes = metrics.counter(
    'constraint_report_writes_total',
    'ConstraintReports that were `written`, or `failed` and will be tried again',
    ['outcome'],
  );
  const mark = (namespace: string): void => queue.mark(namespace);
  const markAll = (): void => index.namespaces().forEach(mark);
  const sources = {
    kube: replica.kube.withOwnBudget().within({ signal }),
    index,
    audienceOf: (namespace: string) => privacy.audienceOf(namespace),
    systemNamespaces: [...SYSTEM_NAMESPACES, names.namespace],
  };
  const writer = new ReportWriter(sources, { onListed: markAll, onDisturbed: mark });
  let complainedAt = -Infinity;
  const queue: ReportQueue = new ReportQueue({
    settings,
    async refresh(namespace) {
      const bytes = writer.stored.synced ? await writer.refresh(namespace) : 0;
      if (bytes > 0) writes.inc({ outcome: 'written' });
      return bytes;
    },
    onError(error, namespace) {
      writes.inc({ outcome: 'failed' });
      // The watch has yet to show somebody else's write.
      if (hasStatus(error, 409) || performance.now() - complainedAt < COMPLAINT_GAP_MS) return;
      complainedAt = performance.now();
      log.warn({ namespace, problem: messageOf(error) }, 'could not write a ConstraintReport, and will try again');
    },
  });
  const markReach = (constraint: Constraint | undefined): void =>
    constraint && index.namespacesOf(constraint).forEach(mark);
  index.subscribe(({ constraint, previous }) => [constraint, previous].forEach(markReach), signal);
  index.subscribeToNamespaces(mark, signal);
  workloads.subscribe(mark, signal);
  notificationPolicies.subscribe(markAll, signal);
  const definition = `${CONSTRAINT_REPORT.plural}.${REEVE_GROUP}`;
  feedWhileDefined([{ definition, query: REPORTS, sink: writer.stored }], replica.watch, signal);
  const running = queue.run(signal);
  term.onEnd(() => running);
}
