import { eventSettings } from '@reeve/events';
import { registrySettings } from '@reeve/images';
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
  ...registrySettings,
  ...protectionSettings,
  ttlReconciliationInterval: duration('5s', 'How often to ask on which kinds the TTL label can be honoured'),
};

export type Settings = SettingsOf<typeof settings>;
