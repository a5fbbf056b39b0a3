import { tallyOf, type QueryAnswer, type QueryQuestion, type StatusAnswer } from '@reeve/answers';
import { Refusal } from '@reeve/callers';
import type { View, Viewer, Workload } from '@reeve/constraints';
import type { Replica } from '../replica.ts';

export function requireWorkload(
  { workloads }: Pick<Replica, 'workloads'>,
  { namespace }: View,
  name: string,
): Workload {
  const workload = workloads.find(namespace, name);
  if (!workload) throw new Refusal(404, `there is no workload ${name} in the namespace ${namespace}`);
  return workload;
}

export async function answerQuery(replica: Replica, viewer: Viewer, question: QueryQuestion): Promise<QueryAnswer> {
  const { namespace, labels, type, severity } = question;
  const view = await viewer.enter(namespace);
  const workload = question.workload === undefined ? undefined : requireWorkload(replica, view, question.workload);
  const shown = await view.show(replica.index.inNamespace(namespace, { labels, workload, severity }));
  // Filtered as shown, or a hidden type could be found by asking for each.
  const constraints = type ? shown.filter(({ constraintType }) => constraintType === type) : shown;
  return { namespace, detailLevel: view.level, constraints, total: constraints.length };
}

/** The totals count a constraint once, in however many of the caller's namespaces it applies. */
export async function answerStatus({ index }: Replica, viewer: Viewer): Promise<StatusAnswer> {
  const distinct = new Map<string, Parameters<typeof tallyOf>[0][number]>();
  const namespaceSummaries: StatusAnswer['namespaceSummaries'] = [];
  for (const view of await viewer.enterAll()) {
    const constraints = index.inNamespace(view.namespace);
    for (const each of constraints) if (distinct.get(each.uid)?.severity !== 'Critical') distinct.set(each.uid, each);
    const [top] = await view.show(constraints.filter(({ severity }) => severity === constraints[0]?.severity));
    if (top) namespaceSummaries.push({ namespace: view.namespace, ...tallyOf(constraints), topConstraint: top.name });
  }
  const { total, criticalCount, warningCount, infoCount } = tallyOf([...distinct.values()]);
  return {
    namespaceSummaries,
    totalConstraints: total,
    totalCritical: criticalCount,
    totalWarning: warningCount,
    totalInfo: infoCount,
    namespaceCount: namespaceSummaries.length,
  };
}
