import type { View } from '@reeve/constraints';
import { keepTrying, messageOf } from '@reeve/runtime';
import { budgets } from '../budgets.ts';
import { Courier, type CourierOptions } from './courier.ts';
import { toMessage } from './message.ts';
import { isObjection, keyOf, type Notification } from './notification.ts';
import type { Routes } from './routes.ts';

export interface NotifierOptions extends CourierOptions {
  routes: Pick<Routes, 'channelsFor'>;
  audienceOf(namespace: string): View;
}

const NAMESPACE_RATE = { qps: 100 / 60, burst: 10 };

/** Drops repeats, and then what is over its namespace's rate. The rest goes through the privacy boundary to its channels. */
export class Notifier {
  readonly #options: NotifierOptions;
  readonly #courier: Courier;
  readonly #spend = budgets(NAMESPACE_RATE);

  constructor(options: NotifierOptions) {
    this.#options = options;
    this.#courier = new Courier(options);
  }

  /**
   * Resolves once the notification is on its way or dropped, and says whether it is on its way. While NATS is away it
   * waits, since nothing else knows what was sent.
   */
  async notify(notification: Notification): Promise<boolean> {
    const { routes, ledger, meters, log, signal } = this.#options;
    const key = keyOf(notification);
    const occurrence = { at: notification.at, revision: notification.constraint.revision };
    const candidates = routes
      .channelsFor(notification)
      .map((channel) => ({
        channel,
        errand: { key: `${key}.${channel.id}`, ...occurrence, isIdempotent: channel.isIdempotent },
      }))
      .filter(({ errand }) => !this.#courier.isCarrying(errand));
    let reported = false;
    const onError = (error: unknown): void => {
      if (!reported) log.warn({ problem: messageOf(error) }, 'notifications wait until NATS can say which were sent');
      reported = true;
    };
    const verdicts = await keepTrying(() => Promise.all(candidates.map(({ errand }) => ledger.isOwed(errand))), {
      signal,
      onError,
    });
    const owed = candidates.filter((_, place) => verdicts[place]);
    if (owed.length === 0) return false;
    if (!this.#admits(notification)) {
      meters.lost('rate_limited');
      return false;
    }
    const message = await toMessage(notification, this.#options.audienceOf(notification.namespace));
    for (const { errand, channel } of owed) this.#courier.take(errand, message, channel);
    return true;
  }

  /** Resolves when all that is on its way has been delivered or given up. */
  idle(): Promise<void> {
    return this.#courier.idle();
  }

  /** Changes have a rate of their own, so that setting up a namespace does not use up that of its workloads. */
  #admits(notification: Notification): boolean {
    return this.#spend(`${isObjection(notification)}/${notification.namespace}`);
  }
}
