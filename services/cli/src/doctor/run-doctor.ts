import { setMaxListeners } from 'node:events';
import type { Installation } from '@reeve/access';
import { RequestInspector } from '@reeve/requests';
import { printData, printLines } from '../output.ts';
import { runCheck, type Check, type CheckResult, type Patient } from './check.ts';
import { advisory } from './checks/advisory.ts';
import { certificates } from './checks/certificates.ts';
import { cleanup } from './checks/cleanup.ts';
import { configuration } from './checks/configuration.ts';
import { constraints } from './checks/constraints.ts';
import { failingWork } from './checks/failing-work.ts';
import { globalContext } from './checks/global-context.ts';
import { images } from './checks/images.ts';
import { kyverno } from './checks/kyverno.ts';
import { leaders } from './checks/leaders.ts';
import { nats } from './checks/nats.ts';
import { ownRbac } from './checks/own-rbac.ts';
import { pauses } from './checks/pauses.ts';
import { policies } from './checks/policies.ts';
import { policyRbac } from './checks/policy-rbac.ts';
import { reports } from './checks/reports.ts';
import { shards } from './checks/shards.ts';
import { webhooks } from './checks/webhooks.ts';

const CHECKS: Check[] = [
  certificates,
  webhooks,
  advisory,
  configuration,
  nats,
  shards,
  leaders,
  policies,
  globalContext,
  images,
  pauses,
  kyverno,
  failingWork,
  reports,
  cleanup,
  constraints,
  ownRbac,
  policyRbac,
];

/** Longer than the API server waits for a webhook. */
const PATIENCE_MS = 45_000;
const MAX_PRINTED_FINDINGS = 10;
const INDENT = ' '.repeat(9);

function resultLines({ check, status, summary, findings }: CheckResult): string[] {
  const shown = findings.toSorted((a, b) => a.level.localeCompare(b.level)).slice(0, MAX_PRINTED_FINDINGS);
  const more = findings.length - shown.length;
  return [
    `${(status === 'ok' ? status : status.toUpperCase()).padEnd(INDENT.length)}${check}: ${summary}`,
    ...shown.flatMap(({ problem, advice }) => [`${INDENT}- ${problem}`, `${INDENT}  To do: ${advice}`]),
    ...(more > 0 ? [`${INDENT}- and ${more} more: pass -o json`] : []),
  ];
}

/** When every check fails alike, the cluster is out of reach, and once is enough to say so. */
function reportLines(checks: CheckResult[]): string[] {
  const [first] = checks;
  if (!first || checks.some(({ status, summary }) => status !== 'unknown' || summary !== first.summary))
    return checks.flatMap(resultLines);
  const advice = 'see that the cluster is running, and that the kubeconfig and its context are the right ones';
  return [...resultLines({ ...first, check: 'everything' }), `${INDENT}To do: ${advice}`];
}

export async function runDoctor(installation: Installation, output?: 'json' | 'yaml'): Promise<void> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  setMaxListeners(0, signal);
  let connecting: Promise<RequestInspector> | undefined;
  const patient: Patient = {
    kube: installation.kube.within({ signal }),
    names: installation.names,
    inspector: () => (connecting ??= installation.connect('reader').then((bus) => new RequestInspector(bus))),
    signal,
  };
  const checks = await Promise.all(CHECKS.map((check) => runCheck(check, patient)));
  const healthy = checks.every(({ status }) => status === 'ok' || status === 'warning');
  if (output) printData({ healthy, checks }, output);
  else printLines(reportLines(checks));
  if (!healthy) process.exitCode = 1;
}
