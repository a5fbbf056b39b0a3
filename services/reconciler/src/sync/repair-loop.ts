import type { PolicyCache } from '@reeve/policies';
import { policyToken } from '@reeve/requests';
import { messageOf, repeat, Wakeup, type Logger } from '@reeve/runtime';
import type { RequestPublisher } from '../request-publisher.ts';
import { DriftCheck, RECORDING_GRACE_MS } from './drift.ts';
import type { Pair } from './pair-index.ts';
import type { Tracker } from './tracker.ts';

/** A worker's write shows in a watch just before it shows in the record, and must not be taken for drift. */
const SETTLE_MS = 200;
const ROUND_MS = 50;
const FAN_OUT_RECHECK_MS = 2_000;
/** More than this at once is a fan-out, which must not delay what people are waiting for. */
const MAX_LIVE = 32;
/** After a listing every pair is suspect, and checking them all at once would hold up the renewal of the leader's Lease. */
const MAX_CHECKS_A_ROUND = 5_000;

/** Publishes a request for each pair whose outputs, trigger or reads no longer agree with its record. */
export class RepairLoop {
  readonly #suspects = new Map<string, number>();
  readonly #wakeup = new Wakeup();
  readonly #fanOut = new Map<string, Pair>();

  suspect(pairs: Iterable<Pair>, afterMs = SETTLE_MS): void {
    const dueAt = performance.now() + afterMs;
    for (const { key } of pairs) this.#suspects.set(key, Math.min(dueAt, this.#suspects.get(key) ?? Infinity));
    this.#wakeup.notify();
  }

  /** Runs until the signal aborts. Never rejects. */
  async run(
    deps: { tracker: Tracker; policies: PolicyCache; publisher: RequestPublisher; log: Logger },
    signal: AbortSignal,
  ): Promise<void> {
    const { tracker, policies, publisher, log } = deps;
    const retry = {
      signal,
      onError: (error: unknown) =>
        log.warn({ problem: messageOf(error) }, 'could not publish a repair, and will try again'),
    };
    const prompt = new Map<string, Pair>();

    const publishAll = async (waiting: Map<string, Pair>, lane: 'live' | 'bulk'): Promise<void> => {
      const pairs = [...waiting.values()];
      waiting.clear();
      try {
        // A request that still waits will see this change too, unless it is already running: so look again later.
        const queued = pairs.length > 0 ? await publisher.waitingRepairs(lane) : new Set<string>();
        const covered = pairs.filter(({ key }) => queued.has(key));
        for (const pair of covered) pair.reported = undefined;
        this.suspect(covered, lane === 'live' ? SETTLE_MS : FAN_OUT_RECHECK_MS);
        await publisher.publish(
          pairs.filter(({ key }) => !queued.has(key)).map((pair) => ({ ...pair, rules: [] })),
          { lane, cause: 'sync', signal },
        );
      } catch (error) {
        for (const pair of pairs) waiting.set(pair.key, pair);
        throw error;
      }
    };
    const check = async (): Promise<void> => {
      await this.#wakeup.until(() => this.#suspects.size + prompt.size > 0, signal);
      await tracker.changed.until(() => tracker.synced, signal);
      const drifted = this.#drifted(tracker, policies, log);
      for (const pair of drifted) (drifted.length > MAX_LIVE ? this.#fanOut : prompt).set(pair.key, pair);
      this.#wakeup.notify();
      await publishAll(prompt, 'live');
    };
    // A fan-out pauses while the stream is half full, so it has a loop of its own.
    const fanOut = (): Promise<void> =>
      this.#wakeup.until(() => this.#fanOut.size > 0, signal).then(() => publishAll(this.#fanOut, 'bulk'));
    await Promise.all([repeat(check, ROUND_MS, retry), repeat(fanOut, ROUND_MS, retry)]);
  }

  #drifted(tracker: Tracker, policies: PolicyCache, log: Logger): Pair[] {
    const now = performance.now();
    const check = new DriftCheck(tracker.cluster, now);
    const drifted: Pair[] = [];
    let checks = 0;
    for (const [key, dueAt] of this.#suspects) {
      if (dueAt > now) continue;
      if (++checks > MAX_CHECKS_A_ROUND) break;
      this.#suspects.delete(key);
      const pair = tracker.index.get(key);
      const policy = pair && policies.get(policyToken(pair.policy));
      // Nothing can be said of a policy that does not compile.
      if (!pair || (policy && !policy.compiled)) continue;
      const { differences, tooEarly } = check.of(pair, policy?.compiled);
      if (tooEarly) this.suspect([pair], RECORDING_GRACE_MS);
      const report = differences.join('; ');
      if (report !== '' && report !== pair.reported) {
        log.debug({ request: key, differences }, 'out of date');
        drifted.push(pair);
      }
      pair.reported = report;
    }
    return drifted;
  }
}
