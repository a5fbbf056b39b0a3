import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseYaml } from '@reeve/yaml';
import { expect, onTestFinished, test } from 'vitest';
import { programs, run } from '../harness/commands.ts';
import { ROOT } from '../harness/stack.ts';

const RULES = path.join(ROOT, 'deploy/alerts/reeve.yaml');

/** Series of a healthy installation, each with a value that holds for two hours. */
const HEALTHY = {
  'reeve_certificate_expiry_timestamp_seconds{certificate="ca"}': '99999999+0x120',
  reeve_nats_connected: '1+0x120',
  reeve_shards: '16+0x120',
  'reeve_shards_held{instance="a"}': '8+0x120',
  'reeve_shards_held{instance="b"}': '8+0x120',
  reeve_reconciler_leading: '1+0x120',
  'reeve_admitted_requests_total{result="lost"}': '0+0x120',
  'reeve_admitted_requests_total{result="stored"}': '0+5x120',
  reeve_stream_usage_ratio: '0.5+0x120',
  'reeve_backlog{lane="live"}': '400+0x120',
  'reeve_backlog{lane="bulk"}': '600+0x120',
  reeve_update_request_threshold: '1000+0x120',
  'reeve_oldest_request_age_seconds{lane="live"}': '1+0x120',
  'reeve_oldest_request_age_seconds{lane="retry"}': '300+0x120',
  'reeve_update_requests{state="parked"}': '0+0x120',
  'reeve_update_requests{state="backoff"}': '5+0x120',
  'reeve_write_holds{cause="pause"}': '0+0x120',
  reeve_unreadable_messages_total: '1+0x120',
  'reeve_policies{ready="false"}': '0+0x120',
  'reeve_policies{ready="true"}': '3+0x120',
  reeve_report_shards_held: '8+0x120',
  reeve_scan_failing_resources: '0+0x120',
  reeve_scan_unreadable_kinds: '0+0x120',
  'reeve_report_notices_total{outcome="dropped"}': '1+0x120',
  reeve_cleanup_overdue_seconds: '2+0x120',
  reeve_cleanup_failures_total: '1+0x120',
  'reeve_constraints_kinds{state="watched"}': '20+0x120',
  'reeve_constraints_kinds{state="forbidden"}': '0+0x120',
  'reeve_adapter_parse_errors{adapter="cilium"}': '1+0x120',
  'reeve_notifications_dropped_total{reason="failed"}': '1+0x120',
};

/** The one change that sets each alert off. Without values, the series is gone. */
const FAULTS: Record<string, [series: keyof typeof HEALTHY, values?: string]> = {
  ReeveWebhookDown: ['reeve_certificate_expiry_timestamp_seconds{certificate="ca"}'],
  ReeveNatsUnreachable: ['reeve_nats_connected', '0+0x120'],
  ReeveShardsUnowned: ['reeve_shards_held{instance="b"}'],
  ReeveNoReconciler: ['reeve_reconciler_leading'],
  ReeveWorkLost: ['reeve_admitted_requests_total{result="lost"}', '0+0x85 1+0x30'],
  ReeveStreamFilling: ['reeve_stream_usage_ratio', '0.9+0x120'],
  ReeveBacklogOverThreshold: ['reeve_backlog{lane="live"}', '401+0x120'],
  ReeveLiveWorkLate: ['reeve_oldest_request_age_seconds{lane="live"}', '0+60x120'],
  ReeveRequestsParked: ['reeve_update_requests{state="parked"}', '1+0x120'],
  ReeveWritesHeld: ['reeve_write_holds{cause="pause"}', '1+0x120'],
  ReeveUnreadableMessages: ['reeve_unreadable_messages_total', '0+0x85 1+0x30'],
  ReevePoliciesNotReady: ['reeve_policies{ready="false"}', '1+0x120'],
  ReeveCertificateExpiring: ['reeve_certificate_expiry_timestamp_seconds{certificate="ca"}', '86400+0x120'],
  ReeveReportShardsUnowned: ['reeve_report_shards_held', '4+0x120'],
  ReeveScansFailing: ['reeve_scan_unreadable_kinds', '1+0x120'],
  ReeveResultsDropped: ['reeve_report_notices_total{outcome="dropped"}', '0+0x85 1+0x30'],
  ReeveCleanupOverdue: ['reeve_cleanup_overdue_seconds', '0+60x120'],
  ReeveCleanupFailing: ['reeve_cleanup_failures_total', '0+0x85 1+0x30'],
  ReeveConstraintKindsUnread: ['reeve_constraints_kinds{state="forbidden"}', '1+0x120'],
  ReeveConstraintsUnreadable: ['reeve_adapter_parse_errors{adapter="cilium"}', '0+0x85 1+0x30'],
  ReeveNotificationsFailing: ['reeve_notifications_dropped_total{reason="failed"}', '0+0x85 1+0x30'],
};

async function promtool(args: string[], document: object) {
  const folder = await mkdtemp(path.join(tmpdir(), 'reeve-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(path.join(folder, 'file.yaml'), JSON.stringify(document));
  const { code, stdout, stderr } = await run((await programs()).promtool, [...args, path.join(folder, 'file.yaml')]);
  expect(code, stdout + stderr).toBe(0);
}

test('no alert fires for a healthy installation, and each fires alone for its fault', async () => {
  const rules = parseYaml(await readFile(RULES, 'utf8')) as { groups: { rules: { alert: string }[] }[] };
  expect(rules.groups.flatMap((group) => group.rules.map(({ alert }) => alert))).toEqual(Object.keys(FAULTS));
  await promtool(['check', 'rules'], rules);

  const scenario = (changes: object, firing: string[]) => ({
    interval: '1m',
    input_series: Object.entries({ ...HEALTHY, ...changes }).flatMap(([series, values]) =>
      values ? { series, values } : [],
    ),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '90m',
        exp_samples: firing.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
      },
    ],
  });
  const faults = Object.entries(FAULTS).map(([alert, [series, values]]) => scenario({ [series]: values }, [alert]));
  await promtool(['test', 'rules'], { rule_files: [RULES], tests: [scenario({}, []), ...faults] });
});

test("the dashboard's queries are valid PromQL", async () => {
  const text = await readFile(path.join(ROOT, 'deploy/dashboards/reeve.json'), 'utf8');
  const { panels } = JSON.parse(text.replaceAll('$__rate_interval', '1m')) as {
    panels: { targets: { expr: string }[] }[];
  };
  const rules = panels.flatMap(({ targets }) => targets).map(({ expr }, index) => ({ record: `panel:${index}`, expr }));
  expect(rules.length).toBeGreaterThan(20);
  await promtool(['check', 'rules'], { groups: [{ name: 'dashboard', rules }] });
});

test('the references of metrics and settings are current', async () => {
  const tsx = path.join(ROOT, 'node_modules/.bin/tsx');
  expect(await run(tsx, [path.join(ROOT, 'scripts/generate.ts'), '--check'])).toMatchObject({ code: 0, stderr: '' });
});
