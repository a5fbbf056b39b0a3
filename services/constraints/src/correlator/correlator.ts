import { objectKey } from '@reeve/api';
import type { OwnerRef } from '@reeve/constraints';
import { messageOf, Wakeup, type Logger } from '@reeve/runtime';
import { LRUCache } from 'lru-cache';
import { MAX_REASON_LENGTH } from '../notifier/message.ts';
import type { Objection } from '../notifier/notification.ts';
import type { Sighting } from './sighting.ts';

export interface CorrelatorOptions {
  topOwnerOf(start: OwnerRef): Promise<OwnerRef>;
  notify(objection: Objection): Promise<unknown>;
  onDropped(): void;
  log: Pick<Logger, 'warn'>;
}

/** How far back a new leader looks, among the Events and denials that it finds. */
const LOOK_BACK_MS = 15 * 60_000;
const MAX_WAITING = 1_000;
/** So that a flood in one namespace leaves room for the others. */
const MAX_WAITING_IN_NAMESPACE = 100;

/**
 * Turns sightings into objections to the workload that owns the object. A Pod's denial and its ReplicaSet's Event so
 * become the same objection, which the notifier tells once.
 */
export class Correlator {
  readonly #options: CorrelatorOptions;
  /** By namespace, in the order of their turns. A repeat of one that waits takes no place. */
  readonly #waiting = new Map<string, Map<string, Sighting>>();
  readonly #arrived = new Wakeup();
  readonly #owners = new LRUCache<string, OwnerRef>({ max: 5_000, ttl: 5 * 60_000 });
  #size = 0;

  constructor(options: CorrelatorOptions) {
    this.#options = options;
  }

  add(sighting: Sighting): void {
    const { at, occasion, namespace, constraint, object } = sighting;
    if (at < Date.now() - LOOK_BACK_MS) return;
    const neighbours = this.#waiting.get(namespace) ?? new Map<string, Sighting>();
    const key = `${occasion} ${constraint.uid} ${objectKey(object)}`;
    if (neighbours.has(key)) return;
    if (this.#size >= MAX_WAITING || neighbours.size >= MAX_WAITING_IN_NAMESPACE) return this.#options.onDropped();
    // A copy, since a slice would keep alive the whole message that it was cut from.
    const reason = structuredClone(sighting.reason.slice(0, MAX_REASON_LENGTH));
    this.#waiting.set(namespace, neighbours.set(key, { ...sighting, reason }));
    this.#size++;
    this.#arrived.notify();
  }

  /** Works until the signal aborts. Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#arrived.until(() => this.#size > 0, signal);
        const sighting = this.#next();
        if (sighting) await this.#correlate(sighting);
      } catch (error) {
        if (!signal.aborted)
          this.#options.log.warn({ problem: messageOf(error) }, 'could not trace a refusal to its workload');
      }
    }
  }

  #next(): Sighting | undefined {
    for (const [namespace, neighbours] of this.#waiting) {
      this.#waiting.delete(namespace);
      for (const [key, sighting] of neighbours) {
        neighbours.delete(key);
        this.#size--;
        if (neighbours.size > 0) this.#waiting.set(namespace, neighbours);
        return sighting;
      }
    }
    return undefined;
  }

  async #correlate({ object, isStored, ...rest }: Sighting): Promise<void> {
    const key = `${objectKey(object)} ${object.uid}`;
    let workload = isStored ? this.#owners.get(key) : object;
    if (!workload) this.#owners.set(key, (workload = await this.#options.topOwnerOf(object)));
    await this.#options.notify({ ...rest, workload });
  }
}
