import type { BucketFollower } from '@reeve/bus';
import { splitSubject, type FailureEntry } from '@reeve/requests';

/** A failure that the quick retries mend, as while a namespace is being set up, is not worth a write to the policy. */
const LASTING_MS = 10_000;

/** What is kept of a failing request. Its cause stays in the bucket, under `key`. */
export interface Failing {
  key: string;
  policy: string;
  parked: boolean;
  since: number;
  nextAttempt: number;
}

export interface Tally {
  failing: number;
  parked: number;
  /** The one that began to fail last. Unlike the last attempt, it does not change with each retry. */
  latest: Failing;
}

const oldestFirst = (a: Failing, b: Failing): number => a.since - b.since || (a.key < b.key ? -1 : 1);

/** Follows the bucket of failures. */
export class FailureTally implements BucketFollower<FailureEntry> {
  /** False while the bucket is being listed, when a missing entry means nothing. */
  synced = false;
  readonly #entries = new Map<string, Failing>();

  onListing(): void {
    this.synced = false;
    this.#entries.clear();
  }

  onListed(): void {
    this.synced = true;
  }

  onEntry(key: string, entry: FailureEntry | undefined): void {
    if (!entry || entry.state === 'unreadable') return void this.#entries.delete(key);
    const { policy } = splitSubject(entry.subject);
    const [since, nextAttempt] = [Date.parse(entry.since), Date.parse(entry.nextAttempt)];
    this.#entries.set(key, { key, policy, parked: entry.state === 'parked', since, nextAttempt });
  }

  /** For each policy with a failure that has lasted, or is bound to. */
  byPolicy(now: number): Map<string, Tally> {
    const tallies = new Map<string, Tally>();
    const lasting = new Set<string>();
    for (const entry of this.#entries.values()) {
      const { failing = 0, parked = 0, latest = entry } = tallies.get(entry.policy) ?? {};
      const newer = oldestFirst(entry, latest) > 0 ? entry : latest;
      tallies.set(entry.policy, { failing: failing + 1, parked: parked + Number(entry.parked), latest: newer });
      if (Math.max(now, entry.nextAttempt) - entry.since >= LASTING_MS) lasting.add(entry.policy);
    }
    return new Map([...tallies].filter(([policy]) => lasting.has(policy)));
  }

  longestParked(count: number): Failing[] {
    const parked = [...this.#entries.values()].filter((entry) => entry.parked);
    return parked.sort(oldestFirst).slice(0, count);
  }
}
