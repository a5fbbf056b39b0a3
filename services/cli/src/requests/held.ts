import type { Installation } from '@reeve/access';
import { hasStatus } from '@reeve/kube';
import { holdOn, pauseHolds, pausesRef } from '@reeve/policies';
import type { RequestSummary } from '@reeve/requests';
import { printable } from '../printable.ts';

/** Says on standard error which pauses hold these requests, if the user may read the pauses. */
export async function explainPauses(
  { kube, names }: Installation,
  requests: Pick<RequestSummary, 'policy'>[],
): Promise<void> {
  const stored = await kube.get(pausesRef(names)).catch((error: unknown) => {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  });
  const holds = pauseHolds(stored);
  const reasons = new Set(requests.flatMap(({ policy }) => holdOn(holds, policy)?.reason ?? []));
  for (const reason of reasons) console.error(printable(`Held, because ${reason}`));
}
