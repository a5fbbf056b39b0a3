import { hostname } from 'node:os';
import type { KubeObject } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import { hasStatus, type KubeClient } from '@reeve/kube';
import {
  integer,
  listOf,
  messageOf,
  pause,
  Wakeup,
  type Runtime,
  type SettingSpecs,
  type SettingsOf,
} from '@reeve/runtime';
import { EVENT_REASONS, toKubeEvent, type PolicyEvent } from './policy-event.ts';

export const eventSettings = {
  omitEvents: listOf(EVENT_REASONS, 'PolicyApplied,PolicySkipped', 'Reasons for which no Event is written'),
  eventsPerSecond: integer(50, [1, 1_000], 'Events that one process writes in a second, at most'),
  maxQueuedEvents: integer(1_000, [1, 100_000], 'Events that may wait to be written; more are dropped and counted'),
} satisfies SettingSpecs;

export interface EventRecorderOptions {
  kube: Pick<KubeClient, 'create'>;
  install: string;
  configuration: { current: Pick<Configuration, 'generateSuccessEvents' | 'successEventActions'> };
  settings: SettingsOf<typeof eventSettings>;
}

const ATTEMPTS = 3;
const RETRY_MS = 1_000;

/** Writes Events one at a time, behind its callers' backs. An Event is a courtesy: none is worth delaying work for. */
export class EventRecorder {
  readonly #options: EventRecorderOptions;
  readonly #runtime: Runtime;
  /** By content, so that a repeat of a waiting Event takes no place. */
  readonly #waiting = new Map<string, { event: PolicyEvent; at: Date }>();
  readonly #arrived = new Wakeup();
  readonly #count: (outcome: 'written' | 'dropped' | 'failed') => void;

  constructor(options: EventRecorderOptions, runtime: Runtime) {
    this.#options = options;
    this.#runtime = runtime;
    const events = runtime.metrics.counter(
      'events_total',
      'Kubernetes Events that were `written`, `dropped` from a full queue, or `failed`',
      ['outcome'],
    );
    this.#count = (outcome) => events.inc({ outcome });
    const draining = this.#drain(runtime.lifetime.signal).catch(() => undefined);
    runtime.lifetime.onEnd(() => draining);
  }

  /** Whether such an Event would be written. A hot path asks first, to spare itself the wording. */
  wants(reason: PolicyEvent['reason'], action?: PolicyEvent['action']): boolean {
    if (this.#options.settings.omitEvents.includes(reason)) return false;
    if (reason !== 'PolicyApplied') return true;
    const { generateSuccessEvents, successEventActions: actions } = this.#options.configuration.current;
    return generateSuccessEvents && (action === undefined || actions.length === 0 || actions.includes(action));
  }

  /** Returns at once. An object that has no name yet (`generateName`) gets no Event. */
  record(event: PolicyEvent): void {
    if (!event.regarding.name || !this.wants(event.reason, event.action)) return;
    if (this.#waiting.size >= this.#options.settings.maxQueuedEvents) return this.#count('dropped');
    this.#waiting.set(JSON.stringify(event), { event, at: new Date() });
    this.#arrived.notify();
  }

  /** Rejects when the signal aborts. */
  async #drain(signal: AbortSignal): Promise<never> {
    const reporter = { install: this.#options.install, host: hostname() };
    for (;;) {
      await this.#arrived.until(() => this.#waiting.size > 0, signal);
      for (const [key, { event, at }] of this.#waiting) {
        signal.throwIfAborted();
        this.#waiting.delete(key);
        const turn = pause(1000 / this.#options.settings.eventsPerSecond, signal);
        await Promise.all([this.#write(toKubeEvent(event, reporter, at), signal), turn]);
      }
    }
  }

  async #write(event: KubeObject, signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#options.kube.create(event);
        return this.#count('written');
      } catch (error) {
        // An earlier attempt got through.
        if (hasStatus(error, 409)) return this.#count('written');
        // The namespace is going or gone, or the refusal is for good.
        if (hasStatus(error, 403, 404, 422) || attempt === ATTEMPTS || signal.aborted) {
          this.#runtime.log.warn({ problem: messageOf(error) }, 'could not write an Event');
          return this.#count('failed');
        }
        await pause(RETRY_MS, signal);
      }
    }
  }
}
