import { busSettings } from '@reeve/bus';
import { registrySettings } from '@reeve/images';
import { protectionSettings } from '@reeve/install';
import { clusterSettings } from '@reeve/machines';
import { outboundSettings } from '@reeve/outbound';
import { exceptionSettings } from '@reeve/policies';
import { duration, integer, text, toggle, type Setting, type SettingsOf } from '@reeve/runtime';
import { notifierSettings } from './notifier/settings.ts';
import { reportSettings } from './reports/report-queue.ts';

const words = (description: string): Setting<string[]> & { default: string } => ({
  description,
  placeholder: 'list',
  default: '',
  parse: (value) => value.split(',').flatMap((word) => word.trim().toLowerCase() || []),
});

export const settings = {
  ...clusterSettings,
  ...busSettings,
  ...exceptionSettings,
  ...outboundSettings,
  ...registrySettings,
  ...notifierSettings,
  ...reportSettings,
  ...protectionSettings,
  apiPort: integer(8090, [0, 65_535], 'Port of the constraints API and of MCP'),
  apiRateLimit: integer(50, [0, 1_000_000], 'Questions and MCP requests a second for each user; 0 for no limit'),
  consoleServiceAccount: text(
    'name',
    'The ServiceAccount that may ask on behalf of others; INSTALL-console if left out',
  ),
  rescanInterval: duration('5m', 'How often to look for policy kinds, besides when a CRD comes or goes'),
  additionalPolicyGroups: words('More API groups whose kinds all hold constraints'),
  additionalNameHints: words("More words that, in a custom kind's plural name, mark it as holding constraints"),
  checkCrdAnnotations: toggle(true, 'Take a CRD that is annotated reeve.dev/is-policy: "true" to hold constraints'),
  istioRootNamespace: {
    ...text('name', 'The namespace whose Istio policies hold in the whole mesh'),
    default: 'istio-system',
  },
  maxWorkloads: integer(100_000, [0, 10_000_000], 'How many workloads are remembered, to say which are affected'),
};

export type Settings = SettingsOf<typeof settings>;
