import { RESULT_STATUSES } from '@reeve/api';
import { busSettings } from '@reeve/bus';
import { eventSettings } from '@reeve/events';
import { registrySettings } from '@reeve/images';
import { clusterSettings } from '@reeve/machines';
import { outboundSettings } from '@reeve/outbound';
import { exceptionSettings } from '@reeve/policies';
import { reportingSettings } from '@reeve/reporting';
import { duration, integer, listOf, toggle, type SettingsOf } from '@reeve/runtime';

export const settings = {
  ...clusterSettings,
  ...busSettings,
  ...exceptionSettings,
  ...eventSettings,
  ...outboundSettings,
  ...registrySettings,
  ...reportingSettings,
  allowedResults: listOf(RESULT_STATUSES, RESULT_STATUSES.join(), 'Results that reports show'),
  backgroundScan: toggle(true, 'Whether existing resources are scanned'),
  backgroundScanInterval: {
    ...duration('1h', 'Time after which every resource is evaluated again'),
    alias: 'BACKGROUND_SCAN_INTERVAL',
  },
  skipResourceFilters: toggle(true, "Whether scans also cover what the ConfigMap's resource filters hide"),
  validatingAdmissionPolicyReports: toggle(true, 'Whether scans run the ValidatingAdmissionPolicies that ask for it'),
  mutatingAdmissionPolicyReports: toggle(false, 'Whether scans run the MutatingAdmissionPolicies that ask for it'),
  scanConcurrency: integer(16, [1, 1_000], 'Resources that are scanned and reported at a time'),
  bulkReportsPerSecond: integer(50, [1, 100_000], "Results of the workers' fan-outs that go into reports in a second"),
};

export type Settings = SettingsOf<typeof settings>;
