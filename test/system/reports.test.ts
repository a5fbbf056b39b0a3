import { CLUSTER_POLICY_REPORT, POLICY_REPORT } from '@reeve/api';
import { describe, expect } from 'vitest';
import { createAll, createForWarnings, eventually, namesOf, patch, remove } from '../harness/cluster.ts';
import { whilePaused } from '../harness/faults.ts';
import { base64, CONFIG_MAP, configMap, namespace, secret, trigger } from '../harness/objects.ts';
import { startOtherWebhook } from '../harness/other-webhook.ts';
import { applyPolicy, clusterPolicy, copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
import {
  ADMISSION_ONLY,
  queueOf,
  reportsIn,
  resultsIn,
  untilResults,
  wantsFirst,
  wantsOwner,
} from '../harness/reports.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { testManyReports } from '../scenarios/many-reports.ts';

const test = testOnStack({ args: ['--empty', '--workers', '1', '--replicas', '2'] });

const stamps = { mutate: { patchStrategicMerge: { metadata: { annotations: { stamped: 'yes' } } } } };

describe.concurrent('a report', () => {
  test.for([
    ['scanned', true],
    ['admitted', false],
  ])(
    'loses the %s results that an edited match leaves out, and keeps the rest (R1)',
    async ([way, background], { stack }) => {
      const [one, two, first, second] = ['one', 'two', 'first', 'second'].map((name) => `${way}-${name}`);
      const selector = { matchLabels: { trigger: way } };
      const rule = (kinds, more) => ({
        name: 'r',
        match: { any: [{ resources: { kinds, selector } }] },
        ...wantsOwner,
        ...more,
      });
      const both = ['ConfigMap', 'ServiceAccount'];
      const account = {
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata: { namespace: one, name: 'account', labels: selector.matchLabels },
      };
      await createAll(stack, [namespace(one), namespace(two)]);
      await Promise.all(
        [first, second].map((name) => applyPolicy(stack, clusterPolicy(name, [rule(both)], { background }))),
      );
      await createAll(stack, [account, ...[one, two].map((home) => configMap(home, 'map', {}, selector.matchLabels))]);
      const failsBoth = [`${first}/r fail`, `${second}/r fail`];
      await untilResults(stack, one, { map: failsBoth, account: failsBoth });
      await untilResults(stack, two, { map: failsBoth });

      const exclude = { any: [{ resources: { namespaces: [two] } }] };
      await applyPolicy(stack, clusterPolicy(first, [rule(both, { exclude })], { background }));
      await untilResults(stack, two, { map: [`${second}/r fail`] });
      expect(await resultsIn(stack, one)).toEqual({ map: failsBoth, account: failsBoth });

      await applyPolicy(stack, clusterPolicy(first, [rule(['ConfigMap'], { exclude })], { background }));
      await untilResults(stack, one, { map: failsBoth, account: [`${second}/r fail`] });

      await remove(stack, clusterPolicy(second, []));
      await untilResults(stack, one, { map: [`${first}/r fail`] });
      await untilResults(stack, two, {});
    },
  );

  test('joins mutations, validations and generation under the UID of the stored object', async ({ stack }) => {
    await setUpPolicy(stack, 'joined', [stamps, wantsFirst, copyValue()], ADMISSION_ONLY);
    const nameless = trigger('joined', undefined);
    nameless.metadata.generateName = 'sibling-';
    const stored = await Promise.all(
      [trigger('joined', 'named'), nameless, nameless].map((each) => stack.kube.create(each)),
    );
    const all = ['joined/rule-0 pass', 'joined/rule-1 pass', 'joined/rule-2 pass'];
    await untilResults(stack, 'joined', Object.fromEntries(stored.map(({ metadata }) => [metadata.name, all])));

    const { name, uid } = stored[0].metadata;
    const report = await stack.kube.get({ ...POLICY_REPORT, namespace: 'joined', name: uid });
    expect(report.metadata.ownerReferences).toEqual([{ ...CONFIG_MAP, name, uid }]);
    expect(report.results[2].properties['generated-resources']).toBe(
      '/v1, Kind=ConfigMap Name=named-out Namespace=joined',
    );

    await patch(stack, stored[0], { data: { value: 'second' } });
    await eventually(async () =>
      expect((await resultsIn(stack, 'joined')).named).toEqual(all.with(1, 'joined/rule-1 fail')),
    );
  });

  test('is not made for an object that was refused, or only tried', async ({ stack, onTestFinished }) => {
    await setUpPolicy(stack, 'unstored', [stamps, wantsFirst], ADMISSION_ONLY);
    onTestFinished(await startOtherWebhook(stack, 'unstored', ({ name }) => name !== 'refused'));
    await expect(stack.kube.create(trigger('unstored', 'refused'))).rejects.toThrow('other.example.com');
    await createForWarnings(stack, trigger('unstored', 'tried'), '?dryRun=All');
    await stack.kube.create(trigger('unstored', 'stored'));
    await untilResults(stack, 'unstored', { stored: ['unstored/rule-0 pass', 'unstored/rule-1 pass'] });
  });

  test('that cannot be written holds up no other, and is written once it can be', async ({ stack }) => {
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { namespace: 'blocked', name: 'none' } };
    await createAll(stack, [namespace('blocked'), namespace('unblocked')]);
    await stack.kube.create({ ...quota, spec: { hard: { 'count/policyreports.wgpolicyk8s.io': '0' } } });
    await until('the quota', async () => (await stack.kube.get({ ...quota, ...quota.metadata })).status.hard);
    await applyPolicy(stack, clusterPolicy('blocked', [wantsFirst]));
    await createAll(stack, [
      trigger('blocked', 'a'),
      configMap('unblocked', 'b', { value: 'first' }, { trigger: 'blocked' }),
    ]);
    await untilResults(stack, 'unblocked', { b: ['blocked/rule-0 pass'] });
    await until('the refusal', () =>
      ['reports', 'reports-1'].some((name) => stack.log(name).includes('ConfigMap blocked/a')),
    );
    await remove(stack, quota);
    await untilResults(stack, 'blocked', { a: ['blocked/rule-0 pass'] });
  });

  test('about a cluster-scoped resource comes back when it is deleted', async ({ stack }) => {
    const { uid } = (await stack.kube.create(namespace('restored', { trigger: 'restored' }))).metadata;
    await applyPolicy(
      stack,
      clusterPolicy('restored', [{ match: labelledFor('restored', 'Namespace'), ...wantsOwner }]),
    );
    const read = () => stack.kube.get({ ...CLUSTER_POLICY_REPORT, name: uid });
    const first = await until('the report', read);
    await stack.kube.delete(first);
    expect((await until('its successor', read)).summary).toEqual({ pass: 0, fail: 1, warn: 0, error: 0, skip: 0 });
  });
});

test('the report of a resource that was replaced goes without the garbage collector', async ({ stack }) => {
  await setUpPolicy(stack, 'replaced', [wantsFirst]);
  const [first, bystander] = await Promise.all(['a', 'b'].map((name) => stack.kube.create(trigger('replaced', name))));
  await untilResults(stack, 'replaced', { a: ['replaced/rule-0 pass'], b: ['replaced/rule-0 pass'] });
  await whilePaused(stack, 'kube-controller-manager', async () => {
    await remove(stack, first);
    const second = await stack.kube.create(trigger('replaced', 'a'));
    await eventually(async () =>
      expect(namesOf(await reportsIn(stack, 'replaced'))).toEqual(
        [second, bystander].map(({ metadata }) => metadata.uid).sort(),
      ),
    );
  });
});

test("a Secret's value is in no message and no report", async ({ stack }) => {
  const value = 'correct-horse';
  const quoted = '{{ request.object.data.key }} {{ base64_decode(request.object.data.key) }}';
  const rule = {
    match: labelledFor('hidden', 'Secret'),
    reportProperties: { quoted },
    validate: { message: quoted, deny: {} },
  };
  await setUpPolicy(stack, 'hidden', [rule], ADMISSION_ONLY);
  const queue = queueOf(stack);
  const sent = await whilePaused(stack, 'reports', async () => {
    const { lastSequence } = await queue.usage();
    await stack.kube.create(secret('hidden', 'a', { key: value }, { trigger: 'hidden' }));
    return until('the message', async () => (await queue.next('reeve.reports.>', lastSequence + 1))?.text);
  });
  await untilResults(stack, 'hidden', { a: ['hidden/rule-0 fail'] });
  for (const text of [sent, JSON.stringify(await reportsIn(stack, 'hidden'))]) {
    expect(text).toContain('[secret] [secret]');
    expect(text).not.toMatch(new RegExp(`${value}|${base64(value)}`));
  }
});

describe('with 150 resources', () => testManyReports(test, 150));
