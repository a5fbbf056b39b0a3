import { deleteRuleOf, findDeletions, timetableOf } from '@reeve/deletion';
import type { Foresight } from './foresight.ts';

function describeRun(nextRun: number | undefined): string {
  if (nextRun === undefined) return 'its schedule has no more runs, so it deletes nothing';
  if (nextRun <= Date.now()) return 'a run is due, so it would delete at once';
  return `its next run is at ${new Date(nextRun).toISOString().replace('.000', '')}`;
}

/** What a cleanup or deleting policy would delete if it ran now, and when it does run. */
export const deletions: Foresight = async ({ ref, next, stored }, stage) => {
  const rule = deleteRuleOf(next?.compiled);
  if (!next?.compiled || !rule) return;
  const { kube, remark } = stage;
  const { nextRun } = timetableOf({ ...next, status: stored?.status, createdAt: stored?.createdAt });
  remark({ level: 'note', policy: ref, message: describeRun(nextRun) });
  if (nextRun === undefined) return;
  kube.actFor({ policy: ref });
  for await (const finding of findDeletions({ ...stage, policy: next.compiled, rule, sparesManaged: false })) {
    if (finding.type === 'doomed') await kube.delete(finding.object);
    else remark({ level: 'error', policy: ref, object: finding.ref, message: finding.message });
  }
};
