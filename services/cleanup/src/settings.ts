import { eventSettings } from '@reeve/events';
import { protectionSettings } from '@reeve/install';
import { clusterSettings } from '@reeve/machines';
import { outboundSettings } from '@reeve/outbound';
import { exceptionSettings } from '@reeve/policies';
import { duration, type SettingsOf } from '@reeve/runtime';

export const settings = {
  ...clusterSettings,
  ...exceptionSettings,
  ...eventSettings,
  ...outboundSettings,
  ...protectionSettings,
  ttlReconciliationInterval: duration('5s', 'How often to ask on which kinds the TTL label can be honoured'),
};

export type Settings = SettingsOf<typeof settings>;
