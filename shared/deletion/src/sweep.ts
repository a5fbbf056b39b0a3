import { setMaxListeners } from 'node:events';
import { refOf } from '@reeve/api';
import { hasStatus } from '@reeve/kube';
import { messageOf, Slots } from '@reeve/runtime';
import { findDeletions, isTransient, judge, type Doomed, type Search, type Trouble } from './find-deletions.ts';

export interface SweepObserver {
  onDeleted(doomed: Doomed): void;
  onTrouble(trouble: Trouble): void;
}

const DELETES_AT_A_TIME = 16;
/** An object that changes more often than it can be judged is left for later. */
const MAX_CONFLICTS = 5;

/** Deletes the object only as it was judged. One that has changed since is read and judged again. */
async function remove(search: Search, doomed: Doomed, observer: SweepObserver, conflicts = 0): Promise<void> {
  const { kube, rule } = search;
  const { object, served } = doomed;
  try {
    if (await kube.delete(object, { propagationPolicy: rule.action.propagation })) observer.onDeleted(doomed);
  } catch (error) {
    if (!hasStatus(error, 409) || conflicts === MAX_CONFLICTS) throw error;
    // Listed by name, since the controller need not have the right to get.
    for await (const finding of judge(search, await kube.list(refOf(object)), served)) {
      if (finding.type === 'trouble') observer.onTrouble(finding);
      else await remove(search, finding, observer, conflicts + 1);
    }
  }
}

/** One run of a policy. Resolves with whether something stayed for a reason that may soon pass. */
export async function sweep(
  search: Search,
  observer: SweepObserver,
  signal: AbortSignal,
): Promise<{ unfinished: boolean }> {
  setMaxListeners(0, signal);
  const slots = new Slots(DELETES_AT_A_TIME);
  const underWay = new Set<Promise<void>>();
  let unfinished = false;
  const onTrouble = (trouble: Trouble): void => {
    unfinished ||= trouble.transient;
    if (!signal.aborted) observer.onTrouble(trouble);
  };
  for await (const finding of findDeletions(search)) {
    signal.throwIfAborted();
    if (finding.type === 'trouble') {
      onTrouble(finding);
      continue;
    }
    const { object, served } = finding;
    // The next page waits for a free slot and not for the slowest delete.
    await new Promise<void>((resolve) => slots.request(finding, resolve));
    const removal = remove(search, finding, { ...observer, onTrouble })
      .catch((error: unknown) =>
        onTrouble({
          type: 'trouble',
          served,
          ref: refOf(object),
          message: messageOf(error),
          transient: isTransient(error),
        }),
      )
      .finally(() => {
        slots.release(finding);
        underWay.delete(removal);
      });
    underWay.add(removal);
  }
  await Promise.all(underWay);
  return { unfinished };
}
