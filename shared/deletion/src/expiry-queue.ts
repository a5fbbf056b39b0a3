import type { KubeObject } from '@reeve/api';
import { hasStatus, Mirror, type KubeClient, type Propagation } from '@reeve/kube';
import { Slots } from '@reeve/runtime';
import { expiryOf, propagationOf, ttlProblem } from './ttl-label.ts';

/** As little of a labelled object as it takes to delete that very version of it. */
export interface Expiring {
  object: KubeObject;
  /** `undefined` when the label cannot be read, or the object is already going. */
  expiry: number | undefined;
  propagationPolicy: Propagation | undefined;
  problem: string | undefined;
}

export interface ExpiryObserver {
  onDeleted(object: KubeObject): void;
  onFailed(object: KubeObject, error: unknown): void;
  /** Once for each object and problem. */
  onUnreadable(object: KubeObject, problem: string): void;
}

const DELETES_AT_A_TIME = 16;
const FIRST_RETRY_MS = 1_000;
const LONGEST_RETRY_MS = 300_000;
/** A timer cannot be set for over 24 days, and does not follow the wall clock when that is corrected. */
const LONGEST_TIMER_MS = 600_000;

function project({ apiVersion, kind, metadata }: KubeObject): Expiring {
  const { namespace, name, uid, resourceVersion, deletionTimestamp } = metadata;
  return {
    object: { apiVersion, kind, metadata: { namespace, name, uid, resourceVersion } },
    expiry: deletionTimestamp ? undefined : expiryOf(metadata),
    propagationPolicy: propagationOf(metadata),
    problem: ttlProblem(metadata),
  };
}

/** Deletes the labelled objects of one kind as they expire. Its owner feeds `sink` from a watch. */
export class ExpiryQueue {
  readonly sink = new Mirror<Expiring>({ project, onChange: (...change) => this.#onChange(...change) });
  readonly #kube: Pick<KubeClient, 'delete'>;
  readonly #observer: ExpiryObserver;
  readonly #slots = new Slots(DELETES_AT_A_TIME);
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(kube: Pick<KubeClient, 'delete'>, observer: ExpiryObserver, signal: AbortSignal) {
    this.#kube = kube;
    this.#observer = observer;
    signal.addEventListener('abort', () => this.sink.clear(), { once: true });
  }

  #onChange(key: string, current: Expiring | undefined, previous: Expiring | undefined): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    if (!current) return;
    if (current.problem && current.problem !== previous?.problem)
      this.#observer.onUnreadable(current.object, current.problem);
    if (current.expiry !== undefined) this.#wait(key, current, current.expiry, 0);
  }

  #wait(key: string, entry: Expiring, until: number, failures: number): void {
    const wake = (): void => {
      if (Date.now() < until) this.#wait(key, entry, until, failures);
      else void this.#slots.run(() => this.#remove(key, entry, failures));
    };
    this.#timers.set(key, setTimeout(wake, Math.max(0, Math.min(until - Date.now(), LONGEST_TIMER_MS))));
  }

  async #remove(key: string, entry: Expiring, failures: number): Promise<void> {
    const isCurrent = (): boolean => this.sink.entries.get(key) === entry;
    const { object, propagationPolicy } = entry;
    try {
      if (isCurrent() && (await this.#kube.delete(object, { propagationPolicy }))) this.#observer.onDeleted(object);
    } catch (error) {
      if (!isCurrent()) return;
      // After a conflict the watch brings the new version, with a label that is read afresh.
      if (!hasStatus(error, 409)) this.#observer.onFailed(object, error);
      this.#wait(key, entry, Date.now() + Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS), failures + 1);
    }
  }
}
