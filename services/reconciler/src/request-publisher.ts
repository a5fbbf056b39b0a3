import { stateRequest, type Wanted } from '@reeve/background';
import type { PolicyCache } from '@reeve/policies';
import { policyToken, requestKey, splitSubject, type RequestStore, type UpdateRequest } from '@reeve/requests';
import { pause, type Runtime } from '@reeve/runtime';
import type { PolicyHistory } from './policy-history.ts';
import type { PairIndex } from './sync/pair-index.ts';

export interface Occasion {
  lane: 'live' | 'bulk';
  cause: 'sync' | 'tick';
  signal: AbortSignal;
}

export interface PublisherSources {
  store: RequestStore;
  policies: PolicyCache;
  history: PolicyHistory;
  index: PairIndex;
}

const BATCH_SIZE = 250;
/** The other half of the stream is kept for admission, which cannot wait. */
const BULK_SHARE = 0.5;
const FULL_PAUSE_MS = 500;

/** Publishes the reconciler's state requests, with what it knows of each trigger's outputs. */
export class RequestPublisher {
  readonly #sources: PublisherSources;
  readonly #note: (occasion: Occasion, requests: UpdateRequest[]) => void;

  constructor(sources: PublisherSources, { log, metrics }: Runtime) {
    this.#sources = sources;
    const published = metrics.counter('reconciler_requests_total', 'UpdateRequests that the reconciler published', [
      'lane',
      'cause',
    ]);
    this.#note = ({ lane, cause }, requests) => {
      published.inc({ lane, cause }, requests.length);
      const policies = [...new Set(requests.map(({ policy }) => policyToken(policy)))];
      log.info({ ids: requests.map(({ id }) => id), policies, lane, cause }, 'published');
    };
  }

  async publish(wanted: readonly Wanted[], occasion: Occasion): Promise<void> {
    const { store } = this.#sources;
    const { lane, cause, signal } = occasion;
    for (let start = 0; start < wanted.length; start += BATCH_SIZE) {
      await store.bus.awaitConnection(signal);
      while (lane === 'bulk' && !signal.aborted && (await store.queue.usage()).share >= BULK_SHARE)
        await pause(FULL_PAUSE_MS, signal);
      signal.throwIfAborted();
      const batch = wanted.slice(start, start + BATCH_SIZE).map((each) => this.#requestFor(each, cause));
      await Promise.all(batch.map((request) => store.publish(request, lane)));
      this.#note(occasion, batch);
    }
  }

  /** The keys that have a `sync` request waiting on the lane. */
  async waitingRepairs(lane: Occasion['lane']): Promise<Set<string>> {
    const subjects = await this.#sources.store.queue.subjects(`reeve.ur.*.${lane}.*.*.sync`);
    return new Set(Object.keys(subjects).map((subject) => splitSubject(subject).key));
  }

  #requestFor(wanted: Wanted, cause: Occasion['cause']): UpdateRequest {
    const { policies, history, index } = this.#sources;
    const key = policyToken(wanted.policy);
    const orphans = (rule: string): boolean => history.orphans(key, rule);
    return stateRequest(wanted, cause, { policy: policies.get(key), earlier: index.get(requestKey(wanted)), orphans });
  }
}
