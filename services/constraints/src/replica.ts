import type { Bus } from '@reeve/bus';
import type { LiveConfiguration } from '@reeve/configuration';
import type { ConstraintIndex, NotificationPolicies, Privacy, Workloads } from '@reeve/constraints';
import type { RecentDenials } from '@reeve/denials';
import type { Cluster } from '@reeve/machines';
import type { PolicyCache } from '@reeve/policies';
import type { ConstraintDiscovery } from './discovery/discovery.ts';
import type { Settings } from './settings.ts';

/** What every replica keeps up to date, whether it leads or not. All of it is loaded before anything is given it. */
export interface Replica extends Cluster {
  settings: Settings;
  bus: Bus;
  index: ConstraintIndex;
  discovery: ConstraintDiscovery;
  workloads: Workloads;
  privacy: Privacy;
  notificationPolicies: NotificationPolicies;
  policies: PolicyCache;
  configuration: LiveConfiguration;
  /** Not redacted. Empty while NATS has not been reached. */
  denials: RecentDenials;
}
