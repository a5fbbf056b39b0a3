import type { Severity } from '@reeve/constraints';
import { credentialsIn, type OutboundClient } from '@reeve/outbound';
import { messageOf } from '@reeve/runtime';
import { RefusedMessageError, type Channel } from './channel.ts';
import { payloadOf, SCHEMA_VERSION, type Message } from './message.ts';
import { digestOf } from './notification.ts';
import { slackMessageOf } from './slack-message.ts';

/** A Slack or generic webhook, as a policy or the flags describe it. */
export interface Destination {
  type: 'slack' | 'webhook';
  url: URL;
  minSeverity: Severity;
  timeoutMs: number;
  insecureSkipVerify?: boolean;
  token?(): Promise<string | undefined>;
}

function bodyOf(type: Destination['type'], message: Message): object {
  if (type === 'slack') return slackMessageOf(message);
  return {
    type: message.workload ? 'reeve.constraint.notification' : 'reeve.constraint.change',
    schemaVersion: SCHEMA_VERSION,
    timestamp: new Date().toISOString(),
    data: payloadOf(message),
  };
}

export function httpChannel(destination: Destination, outbound: Pick<OutboundClient, 'send'>): Channel {
  const { type, url, minSeverity, timeoutMs, insecureSkipVerify } = destination;
  return {
    type,
    id: digestOf(type, url.href),
    label: url.origin,
    minSeverity,
    isIdempotent: false,
    async send(message, deliveryId, stopping) {
      const token = await destination.token?.();
      const headers = {
        'content-type': 'application/json',
        'idempotency-key': deliveryId,
        ...(token ? { authorization: `Bearer ${token}` } : credentialsIn(url.href)),
      };
      const body = JSON.stringify(bodyOf(type, message));
      const { status } = await outbound
        .send({ method: 'POST', url: url.href, headers, body, insecureSkipVerify, timeoutMs, signal: stopping })
        .catch((error: unknown) => {
          throw new Error(messageOf(error).replaceAll(url.origin + url.pathname, url.origin));
        });
      if (status >= 500 || status === 429) throw new Error(`it answered ${status}`);
      if (status >= 300) throw new RefusedMessageError(`it answered ${status}`);
    },
  };
}
