import {
  findTriggers,
  needsAttention,
  outputKindsOf,
  UnlistedKindError,
  type Search,
  type Wanted,
} from '@reeve/background';
import type { PolicyCache } from '@reeve/policies';
import { requestKey, splitSubject, subjectFilter, type RequestStore } from '@reeve/requests';
import { pause, type Logger } from '@reeve/runtime';
import type { PolicyHistory } from './policy-history.ts';
import type { RequestPublisher } from './request-publisher.ts';
import type { Tracker } from './sync/tracker.ts';

export interface PassOptions extends Pick<Search, 'kube' | 'scope'> {
  policies: PolicyCache;
  log: Logger;
  store: RequestStore;
  history: PolicyHistory;
  tracker: Tracker;
  publisher: RequestPublisher;
}

const SETTLE_POLL_MS = 10;
/** The version of a policy that has been deleted. */
const GONE = { uid: '', generation: 0 };

/** The triggers that already have a tick in the stream, or a fan-out that does the same. */
async function alreadyQueued(store: RequestStore, policy: string): Promise<Set<string>> {
  const subjects = Object.keys(await store.queue.subjects(subjectFilter({ policy }))).map(splitSubject);
  return new Set(
    subjects
      .filter(({ cause, lane }) => cause === 'tick' || (cause === 'sync' && lane === 'bulk'))
      .map(({ key }) => key),
  );
}

/** Publishes a request for each trigger that a policy covers or has outputs for. `key` may name a policy that is gone. */
export async function runPass(key: string, options: PassOptions, signal: AbortSignal): Promise<void> {
  const { store, history, tracker, publisher } = options;
  const kube = options.kube.within({ signal });
  await store.bus.awaitConnection(signal);
  await tracker.changed.until(() => tracker.synced, signal);
  const stored = options.policies.get(key);
  const policy = stored?.compiled;
  if (stored && !policy) return;
  for (const kind of policy ? await outputKindsOf(policy, kube.discovery) : []) tracker.cluster.outputs(kind);
  while (!tracker.outputsSettled && !signal.aborted) await pause(SETTLE_POLL_MS, signal);
  await history.save(key);

  // A change is never skipped: a request that is already in the stream may be running on the version before.
  const cause = history.wasPublished(key, stored ?? GONE) ? 'tick' : 'sync';
  const served = cause === 'tick' ? await alreadyQueued(store, key) : new Set<string>();
  const publish = async (wanted: Wanted[]): Promise<void> => {
    const fresh = wanted.filter((each) => !served.has(requestKey(each)));
    await publisher.publish(fresh, { lane: 'bulk', cause, signal });
    for (const each of fresh) served.add(requestKey(each));
  };

  const errors: unknown[] = [];
  const onUnevaluated = (objects: number): void =>
    options.log.info({ policy: policy?.ref, objects }, 'conditions cannot be evaluated');
  const unreached = history.unreached(key);
  const changeIsOpen = cause === 'sync' || unreached !== undefined;
  const owesChange = (kind: string): boolean => cause === 'sync' || (unreached?.includes(kind) ?? false);
  const search = { ...options, kube, owesChange, takesOver: changeIsOpen, onUnevaluated };
  if (policy) for await (const wanted of findTriggers(policy, search, errors)) await publish(wanted);
  const known = tracker.index.ofPolicy(key).filter((pair) => needsAttention(pair, policy));
  await publish(known.map((pair) => ({ ...pair, rules: [] })));
  // The change has reached every trigger that can be listed. Further tries bring it to the rest, and to those alone.
  const unlisted = errors.flatMap((error) => (error instanceof UnlistedKindError ? error.kind : []));
  const rest = changeIsOpen && errors.length > 0 ? unlisted.filter(owesChange) : undefined;
  await (stored || known.length > 0 ? history.save(key, stored ?? GONE, rest) : history.forget(key));
  if (errors.length > 0) throw new AggregateError(errors);
}
