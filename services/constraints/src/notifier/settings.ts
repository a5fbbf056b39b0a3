import { CONSTRAINT_SEVERITIES } from '@reeve/api';
import { duration, oneOf, text, toggle, type Setting, type SettingSpecs, type SettingsOf } from '@reeve/runtime';

export function httpUrlOf(address: string): URL | undefined {
  return /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
}

function url(description: string): Setting<URL | undefined> {
  return {
    description,
    placeholder: 'url',
    parse(value) {
      // The value is not repeated in the error, since it may hold a credential.
      if (value !== '' && !httpUrlOf(value)) throw new Error('an http or https URL, or empty');
      return httpUrlOf(value);
    },
  };
}

export const notifierSettings = {
  webhookUrl: url('Where to POST notifications, besides the channels of NotificationPolicies'),
  webhookMinSeverity: oneOf(CONSTRAINT_SEVERITIES, 'Warning', 'Least severity that goes to --webhook-url'),
  webhookAuthToken: text('token', 'Bearer token for --webhook-url. Prefer the variable to the flag'),
  webhookInsecureSkipVerify: toggle(false, 'Accept any certificate from --webhook-url'),
  slackWebhookUrl: url('A Slack incoming webhook for notifications. Prefer the variable to the flag'),
  slackMinSeverity: oneOf(CONSTRAINT_SEVERITIES, 'Critical', 'Least severity that goes to --slack-webhook-url'),
  notificationTimeout: duration('10s', 'How long Slack or a webhook may take, unless its NotificationPolicy says', [
    '1s',
    '60s',
  ]),
} satisfies SettingSpecs;

export type NotifierSettings = SettingsOf<typeof notifierSettings>;
