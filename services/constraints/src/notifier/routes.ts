import type { NotificationPolicySpec } from '@reeve/api';
import { isAtLeast, type NotificationPolicies, type NotificationPolicy } from '@reeve/constraints';
import type { OutboundClient } from '@reeve/outbound';
import type { Logger } from '@reeve/runtime';
import type { Channel } from './channel.ts';
import { httpChannel, type Destination } from './http-channel.ts';
import { isObjection, severityOf, type Notification } from './notification.ts';
import { httpUrlOf, type NotifierSettings } from './settings.ts';
import type { TokenReader } from './tokens.ts';

export interface RouteSources {
  settings: NotifierSettings;
  notificationPolicies: Pick<NotificationPolicies, 'all'>;
  events: Channel;
  outbound: Pick<OutboundClient, 'send'>;
  readToken: TokenReader;
  log: Pick<Logger, 'warn'>;
}

type Described = Omit<Destination, 'url'> & { url: URL | undefined };

const hasUrl = (described: Described): described is Destination => described.url !== undefined;

function ofFlags(settings: NotifierSettings): Described[] {
  const timeoutMs = settings.notificationTimeout;
  return [
    { type: 'slack', url: settings.slackWebhookUrl, minSeverity: settings.slackMinSeverity, timeoutMs },
    {
      type: 'webhook',
      url: settings.webhookUrl,
      minSeverity: settings.webhookMinSeverity,
      timeoutMs,
      insecureSkipVerify: settings.webhookInsecureSkipVerify,
      token: () => Promise.resolve(settings.webhookAuthToken),
    },
  ];
}

function ofPolicy(
  { slack, webhook }: NonNullable<NotificationPolicySpec['channels']>,
  sources: RouteSources,
): Described[] {
  const timeoutMs = sources.settings.notificationTimeout;
  const described: Described[] = [];
  if (slack?.enabled)
    described.push({
      type: 'slack',
      url: httpUrlOf(slack.webhookUrl ?? ''),
      minSeverity: slack.minSeverity,
      timeoutMs,
    });
  if (webhook?.enabled) {
    const { url = '', minSeverity, timeoutSeconds, insecureSkipVerify, authSecretRef } = webhook;
    described.push({
      type: 'webhook',
      url: httpUrlOf(url),
      minSeverity,
      timeoutMs: timeoutSeconds ? timeoutSeconds * 1_000 : timeoutMs,
      insecureSkipVerify,
      token: authSecretRef && (() => sources.readToken(authSecretRef)),
    });
  }
  return described;
}

/** Says where a notification goes. Every policy's channels are active together, with those of the flags. */
export class Routes {
  readonly #sources: RouteSources;
  #built: { from: readonly NotificationPolicy[]; channels: Channel[] } | undefined;

  constructor(sources: RouteSources) {
    this.#sources = sources;
  }

  /** A cluster-wide change goes outside once, and into each affected namespace as an Event. */
  channelsFor(notification: Notification): Channel[] {
    const { namespace, constraint } = notification;
    const isEcho = !isObjection(notification) && namespace !== '' && constraint.reach.home === undefined;
    const fitting = (isEcho ? [] : this.#outside()).filter(({ minSeverity }) =>
      isAtLeast(severityOf(notification), minSeverity),
    );
    const distinct = fitting.filter(({ id }, place) => fitting.findIndex((other) => other.id === id) === place);
    return namespace === '' ? distinct : [this.#sources.events, ...distinct];
  }

  #outside(): Channel[] {
    const { notificationPolicies, settings, outbound, log } = this.#sources;
    const from = notificationPolicies.all();
    if (this.#built?.from === from) return this.#built.channels;
    const ofPolicies = from.flatMap(({ name, spec }) => {
      const described = ofPolicy(spec?.channels ?? {}, this.#sources);
      for (const { type, url } of described)
        if (!url)
          log.warn({ notificationPolicy: name, channel: type }, 'ignoring a channel that has no http or https URL');
      return described;
    });
    const channels = [...ofPolicies, ...ofFlags(settings)].filter(hasUrl).map((each) => httpChannel(each, outbound));
    this.#built = { from, channels };
    return channels;
  }
}
