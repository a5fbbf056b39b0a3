import type { Metrics } from '@reeve/runtime';
import type { Channel } from './channel.ts';

export type Loss = 'rate_limited' | 'queue_full' | 'failed';

export interface NotifierMeters {
  sent(channel: Channel): void;
  lost(reason: Loss, channel?: Channel): void;
  /** `retry` is a failed attempt that another will follow. */
  attempted(channel: Channel, status: 'success' | 'error' | 'retry', seconds: number): void;
}

export function notifierMeters(metrics: Metrics): NotifierMeters {
  const sent = metrics.counter(
    'notifications_sent',
    'Notifications that an `event`, `slack` or `webhook` channel took',
    ['channel'],
  );
  const lost = metrics.counter(
    'notifications_dropped_total',
    'Notifications that were `rate_limited`, met a `queue_full`, or `failed` on a channel. A later occurrence is tried again',
    ['reason'],
  );
  const sends = metrics.counter(
    'webhook_send_total',
    'Requests to Slack and webhooks that ended in `success`, a `retry` or an `error`, or were `dropped` from a full queue',
    ['status'],
  );
  const durations = metrics.histogram(
    'webhook_send_duration_seconds',
    'How long requests to Slack and webhooks took',
    ['status'],
    [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
  );
  for (const channel of ['event', 'slack', 'webhook']) sent.inc({ channel }, 0);
  for (const reason of ['rate_limited', 'queue_full', 'failed']) lost.inc({ reason }, 0);
  return {
    sent: ({ type }) => sent.inc({ channel: type }),
    lost(reason, channel) {
      lost.inc({ reason });
      if (reason === 'queue_full' && channel && channel.type !== 'event') sends.inc({ status: 'dropped' });
    },
    attempted({ type }, status, seconds) {
      if (type === 'event') return;
      sends.inc({ status });
      durations.observe({ status }, seconds);
    },
  };
}
