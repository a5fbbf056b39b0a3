import { service as admission } from '@reeve/admission';
import { service as advisory } from '@reeve/advisory';
import { service as cleanup } from '@reeve/cleanup';
import { service as console } from '@reeve/console';
import { service as constraints } from '@reeve/constraints-service';
import { service as reconciler } from '@reeve/reconciler';
import { service as reports } from '@reeve/reports-service';
import type { SettingSpecs } from '@reeve/runtime';
import { service as worker } from '@reeve/worker';

/** The services that the chart deploys, each with the controller whose ServiceAccount it runs as. */
export const SERVICES = {
  admission: { controller: 'admission', settings: admission.settings },
  worker: { controller: 'background', settings: worker.settings },
  reconciler: { controller: 'background', settings: reconciler.settings },
  reports: { controller: 'reports', settings: reports.settings },
  cleanup: { controller: 'cleanup', settings: cleanup.settings },
  constraints: { controller: 'constraints', settings: constraints.settings },
  console: { controller: 'console', settings: console.settings },
  advisory: { controller: 'advisory', settings: advisory.settings },
} satisfies Record<string, { controller: string; settings: SettingSpecs }>;
