import { busSettings } from '@reeve/bus';
import { eventSettings } from '@reeve/events';
import { registrySettings } from '@reeve/images';
import { protectionSettings } from '@reeve/install';
import { clusterSettings } from '@reeve/machines';
import { outboundSettings } from '@reeve/outbound';
import { exceptionSettings } from '@reeve/policies';
import { reportingSettings } from '@reeve/reporting';
import { storeSettings } from '@reeve/requests';
import { duration, integer, toggle, type SettingsOf } from '@reeve/runtime';
import { certificateSettings } from '@reeve/webhook-certificates';

export const settings = {
  ...clusterSettings,
  ...busSettings,
  ...storeSettings,
  ...exceptionSettings,
  ...eventSettings,
  ...reportingSettings,
  ...outboundSettings,
  ...registrySettings,
  ...certificateSettings,
  webhookPort: integer(9443, [1, 65_535], 'Port on which the webhooks listen'),
  webhookTimeout: integer(
    10,
    [1, 30],
    'Seconds that the API server waits for a webhook, unless a policy says otherwise',
  ),
  forceFailurePolicyIgnore: {
    ...toggle(false, 'Treat every policy as if its failurePolicy were Ignore'),
    alias: 'FLAG_FORCE_FAILURE_POLICY_IGNORE',
  },
  excludeBootstrapResources: toggle(
    false,
    'Keep Nodes and CertificateSigningRequests from the webhooks that fail closed',
  ),
  ...protectionSettings,
  admissionReports: toggle(true, 'Whether the results of admission go into PolicyReports'),
  publishTimeout: duration('2s', 'How long a webhook waits for NATS to store a request'),
  outboxMib: integer(32, [0, 4_096], 'Memory for admitted requests that wait for NATS'),
};

export type Settings = SettingsOf<typeof settings>;
