import type { Configuration } from '@reeve/configuration';
import { jsonEquals } from '@reeve/json';
import type { Logger } from '@reeve/runtime';
import type { Trials } from './trials.ts';
import { probeWebhook, type Registration } from './webhooks.ts';

const KEYS = ['webhooks', 'matchConditions', 'webhookLabels', 'webhookAnnotations'] as const;

/** The keys of the ConfigMap that go into the webhook configurations. */
export type WebhookKeys = Pick<Configuration, (typeof KEYS)[number]>;

export const NO_KEYS: WebhookKeys = { webhooks: {}, matchConditions: [], webhookLabels: {}, webhookAnnotations: {} };

/** A value that the API server refuses would stop all registration, so its key keeps the value that it has in `last`. */
export async function acceptedKeys(
  wanted: WebhookKeys,
  last: WebhookKeys,
  base: Omit<Registration, 'selectors' | 'conditions'>,
  { trials, log }: { trials: Pick<Trials, 'objectionTo'>; log: Logger },
): Promise<WebhookKeys> {
  let accepted = last;
  for (const key of KEYS.filter((each) => !jsonEquals(wanted[each], last[each]))) {
    const { webhooks: selectors, matchConditions: conditions, ...decoration } = { ...NO_KEYS, [key]: wanted[key] };
    const problem = await trials.objectionTo(probeWebhook({ ...base, selectors, conditions }), decoration);
    if (problem === undefined) accepted = { ...accepted, [key]: wanted[key] };
    else log.warn({ key, problem }, 'the API server refuses a key of the ConfigMap, so its last good value holds');
  }
  return accepted;
}
