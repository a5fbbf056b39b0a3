import type { Reading } from '@reeve/adapters';
import { jsonEquals } from '@reeve/json';
import { hasStatus, KindNotServedError } from '@reeve/kube';
import { messageOf } from '@reeve/runtime';
import { KindFeed, type FeedOptions } from './kind-feed.ts';
import type { Origins } from './origins.ts';

/** A kind that fails this often, say for its conversion webhook, no longer keeps the replica from being ready. */
const ATTEMPTS_BEFORE_READY = 5;

export interface WatchedKind {
  feed: KindFeed;
  /** Aborted while the kind may not be read. */
  stop: AbortController;
  failures: number;
  /** Why the kind has not been listed. */
  problem?: string;
}

export interface WatchedKindsOptions extends FeedOptions {
  origins: Origins;
  signal: AbortSignal;
  /** Called when a kind turns out to be gone. */
  onUnserved(): void;
  /** Throws if the group's own server is away, so that a kind's absence proves nothing. */
  requireAnswering(group: string): void;
}

function isSameReading(a: Reading, b: Reading): boolean {
  const isSameKind = a.resource.apiVersion === b.resource.apiVersion && a.resource.kind === b.resource.kind;
  return isSameKind && a.adapter === b.adapter && jsonEquals(a.profile ?? null, b.profile ?? null);
}

export const isForbidden = ({ stop }: WatchedKind): boolean => stop.signal.aborted;

/** The watches that a plan calls for, by the name of their kind's definition. */
export class WatchedKinds {
  readonly kinds = new Map<string, WatchedKind>();
  readonly #options: WatchedKindsOptions;

  constructor(options: WatchedKindsOptions) {
    this.#options = options;
  }

  /** Whether every kind has been listed, or cannot be. */
  get settled(): boolean {
    return [...this.kinds.values()].every(
      (each) => each.feed.synced || isForbidden(each) || each.failures >= ATTEMPTS_BEFORE_READY,
    );
  }

  /** Starts and stops watches to match, and tries again those that were forbidden. */
  align(plan: ReadonlyMap<string, Reading>): void {
    for (const [name, { feed, stop }] of this.kinds) {
      if (plan.has(name) || this.#isAway(feed.reading)) continue;
      stop.abort();
      feed.clear();
      this.kinds.delete(name);
    }
    for (const [name, reading] of plan) {
      const before = this.kinds.get(name);
      if (before && !isForbidden(before) && isSameReading(before.feed.reading, reading)) continue;
      before?.stop.abort();
      before?.feed.readAnew(reading);
      this.#start(name, before?.feed ?? new KindFeed(reading, this.#options), before?.problem);
    }
  }

  #isAway({ resource }: Reading): boolean {
    try {
      this.#options.requireAnswering(resource.group);
      return false;
    } catch {
      return true;
    }
  }

  #start(name: string, feed: KindFeed, problem: string | undefined): void {
    const { origins, signal } = this.#options;
    const kind: WatchedKind = { feed, stop: new AbortController(), failures: 0, problem };
    this.kinds.set(name, kind);
    const onError = (error: unknown): void => {
      kind.failures++;
      kind.problem = messageOf(error);
      if (error instanceof KindNotServedError || hasStatus(error, 404)) this.#options.onUnserved();
      if (hasStatus(error, 403)) {
        kind.problem = `the constraints service may not list and watch ${name}`;
        kind.stop.abort();
        feed.readAnew(feed.reading);
        feed.clear();
      }
      this.#options.onListed();
    };
    origins.follow(feed.reading, feed, { signal: AbortSignal.any([signal, kind.stop.signal]), onError });
  }
}
