import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { refOf } from '@reeve/api';
import { aggregationLabel } from '@reeve/install';
import { holderOf, leaseRef } from '@reeve/kube';
import { parseYaml } from '@reeve/yaml';
import { describe, expect } from 'vitest';
import {
  createAll,
  createForWarnings,
  eventually,
  namesOf,
  patch,
  remove,
  untilAbsent,
  untilPresent,
} from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { restart } from '../harness/faults.ts';
import { sumOf } from '../harness/metrics.ts';
import { CONFIG_MAP, namespace } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy } from '../harness/policies.ts';
import { ROOT } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const TTL = 'cleanup.kyverno.io/ttl';
const EVERY_SECOND = '* * * * * * *';
const PAST = '2020-01-01';
const LONG_AGO = `${PAST}T00:00:00Z`;

const mayDelete = (group, resource, verbs = ['list', 'watch', 'delete']) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: `cleanup-${resource}`, labels: { [aggregationLabel('cleanup')]: 'true' } },
  rules: [{ apiGroups: [group], resources: [resource], verbs }],
});

const test = testOnStack(
  {
    args: ['--empty', '--workers', '1', '--replicas', '2'],
    env: { REEVE_TTL_RECONCILIATION_INTERVAL: '500ms', REEVE_OMIT_EVENTS: '' },
  },
  async (stack) => {
    await createAll(stack, [mayDelete('', 'configmaps'), mayDelete('', 'secrets', ['list', 'delete'])]);
    await stack.kube.mergePatch(
      { ...CONFIG_MAP, namespace: 'reeve', name: 'reeve' },
      { data: { generateSuccessEvents: 'true' } },
    );
    await until(
      'the role to count',
      () => stack.metric('cleanup', 'ttl_controller_info', { resource_resource: 'configmaps' }),
      60_000,
    );
  },
);

const item = (home, name, state?, metadata = {}) => ({
  ...CONFIG_MAP,
  metadata: { namespace: home, name, labels: { test: home }, ...metadata },
  data: state && { state },
});
const left = async ({ kube }, home) =>
  namesOf(await kube.list({ ...CONFIG_MAP, namespace: home, selector: { matchLabels: { test: home } } }));
const untilLeft = (stack, home, names) => eventually(async () => expect(await left(stack, home)).toEqual(names));

/** Deletes the stale ConfigMaps of the namespace that has its name. */
const cleanupPolicy = (name, spec = {}) => ({
  apiVersion: 'kyverno.io/v2',
  kind: 'CleanupPolicy',
  metadata: { namespace: name, name },
  spec: {
    schedule: EVERY_SECOND,
    match: { any: [{ resources: { kinds: ['ConfigMap'], selector: { matchLabels: { test: '?*' } } } }] },
    conditions: { all: [{ key: '{{ target.data.state }}', operator: 'Equals', value: 'stale' }] },
    ...spec,
  },
});

async function setUp(stack, name, objects) {
  await stack.kube.create(namespace(name));
  await createAll(stack, objects);
}

const lastRun = async ({ kube }, policy) => (await kube.get(refOf(policy))).status?.lastExecutionTime;

/** Resolves once a whole run has begun and ended. */
async function afterRun(stack, policy) {
  const now = Date.now();
  await until('a run', async () => Date.parse(await lastRun(stack, policy)) > now, 60_000);
}

async function fileOf(stack, name, object) {
  const file = path.join(stack.stateDir, `${name}.json`);
  await writeFile(file, JSON.stringify(object));
  return file;
}

async function notesOn({ kube }, home) {
  const events = await kube.list({ apiVersion: 'events.k8s.io/v1', kind: 'Event', namespace: home });
  return events.map(({ reason, reportingController, note }) => `${reportingController} ${reason}: ${note}`);
}

describe.concurrent('policies', () => {
  test('a CleanupPolicy deletes what it selects in its own namespace, and says what it did and could not do', async ({
    stack,
  }) => {
    await setUp(stack, 'next-door', [item('next-door', 'stale', 'stale')]);
    await setUp(stack, 'own', [
      ...['a-guarded', 'excluded', 'stale'].map((name) => item('own', name, 'stale')),
      item('own', 'fresh', 'fresh'),
      item('own', 'b-unclear'),
    ]);
    const match = { any: [{ resources: { kinds: ['ConfigMap'], names: ['a-guarded'], operations: ['DELETE'] } }] };
    await applyPolicy(
      stack,
      clusterPolicy('guard', [{ match, validate: { failureAction: 'Enforce', message: 'it stays', deny: {} } }]),
    );
    const policy = await stack.kube.create(
      cleanupPolicy('own', { exclude: { any: [{ resources: { names: ['ex*'] } }] } }),
    );

    await afterRun(stack, policy);
    expect(await left(stack, 'own')).toEqual(['a-guarded', 'b-unclear', 'excluded', 'fresh']);
    expect(await left(stack, 'next-door')).toEqual(['stale']);
    await eventually(async () =>
      expect(await notesOn(stack, 'own')).toEqual(
        expect.arrayContaining([
          'reeve-cleanup PolicyApplied: successfully cleaned up the target resource ConfigMap/own/stale',
          expect.stringMatching(
            /PolicyError: failed to clean up the target resource ConfigMap\/own\/a-guarded: .*it stays/s,
          ),
          expect.stringMatching(
            /PolicyError: failed to clean up the target resource ConfigMap\/own\/b-unclear: .*data/,
          ),
        ]),
      ),
    );
    expect(await stack.metric('cleanup', 'cleanup_controller_deletedobjects_total', { policy_name: 'own' })).toBe(1);
    expect(await stack.metric('cleanup', 'cleanup_controller_errors_total', { policy_name: 'own' })).toBeGreaterThan(1);
    await remove(stack, policy);
  });

  test('a DeletingPolicy needs only list and delete, orphans when asked, and spares what the ConfigMap filters', async ({
    stack,
  }) => {
    const secret = (home) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace: home, name: 'owner', labels: { test: 'cel' } },
    });
    await setUp(stack, 'cel', [secret('kube-system')]);
    const owner = await stack.kube.create(secret('cel'));
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Secret', name: 'owner', uid: owner.metadata.uid }];
    const dependent = await stack.kube.create(item('cel', 'dependent', 'any', { ownerReferences }));
    const policy = await stack.kube.create({
      apiVersion: 'policies.kyverno.io/v1',
      kind: 'DeletingPolicy',
      metadata: { name: 'cel' },
      spec: {
        schedule: '@every 1s',
        deletionPropagationPolicy: 'Orphan',
        matchConstraints: {
          resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'] }],
          objectSelector: { matchLabels: { test: 'cel' } },
        },
        conditions: [{ name: 'named', expression: 'object.metadata.name == "owner"' }],
      },
    });
    await untilAbsent(stack, refOf(owner));
    await afterRun(stack, policy);
    expect((await stack.kube.get(refOf(dependent))).metadata).not.toHaveProperty('ownerReferences');
    expect(await stack.kube.get(refOf(secret('kube-system')))).toBeDefined();
    expect(await stack.metric('cleanup', 'deleting_controller_deletedobjects_total', { resource: 'secrets' })).toBe(1);
    await remove(stack, policy);
  });

  test("the docs' policy is accepted, and reeve apply shows that it takes old previews alone", async ({ stack }) => {
    const [, yaml] = /```yaml\n(.*?)```/s.exec(await readFile(path.join(ROOT, 'docs/cleanup.md'), 'utf8'));
    const [role, policy] = yaml.split('---\n').map((text) => parseYaml(text));
    await createAll(stack, [role, policy]);
    const preview = (name, creationTimestamp) =>
      item('docs', name, 'any', { labels: { purpose: 'preview' }, creationTimestamp });
    const items = [preview('old', LONG_AGO), preview('new', new Date().toISOString()), item('docs', 'other')];
    const files = await Promise.all([
      fileOf(stack, 'docs', policy),
      fileOf(stack, 'previews', { apiVersion: 'v1', kind: 'List', items }),
    ]);
    const { stdout } = await reeve(stack.file.kubeconfig, 'apply', files[0], '--resource', files[1]);
    expect(stdout).toContain('pass: 1, fail: 2, warn: 0, error: 0');
  });

  test('the console shows a schedule to those who may see its namespace', async ({ stack }) => {
    await setUp(stack, 'shown', [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'shown', name: 'viewer' } },
    ]);
    await setUp(stack, 'hidden', []);
    await stack.kube.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { namespace: 'shown', name: 'viewer' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'reeve:console-viewer' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'shown', name: 'viewer' }],
    });
    for (const name of ['hidden', 'shown'])
      await stack.kube.create(cleanupPolicy(name, { schedule: '0 0 1 1 * 2090' }));
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
    const { status } = await stack.kube.send({
      method: 'POST',
      path: '/api/v1/namespaces/shown/serviceaccounts/viewer/token',
      body,
    });
    async function schedulesFor(token) {
      const answer = await fetch(`${stack.file.console}/api/live`, { headers: { authorization: `Bearer ${token}` } });
      let text = '';
      for await (const chunk of answer.body.pipeThrough(new TextDecoderStream()))
        if ((text += chunk).includes('\n')) break;
      return JSON.parse(text.split('\n')[0]).schedules;
    }
    const row = (name) => ({
      policy: { kind: 'CleanupPolicy', namespace: name, name },
      schedule: '0 0 1 1 * 2090',
      nextRun: Date.UTC(2090, 0, 1),
    });
    await eventually(async () =>
      expect(await schedulesFor(stack.file.apiServer.token)).toEqual(
        expect.arrayContaining([row('hidden'), row('shown')]),
      ),
    );
    await eventually(async () => expect(await schedulesFor(status.token)).toEqual([row('shown')]));
  });

  test('a DeletingPolicy without permission is admitted and deletes nothing, and the doctor says what to grant', async ({
    stack,
  }) => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'unpermitted', name: 'safe' } };
    await setUp(stack, 'unpermitted', [account]);
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['serviceaccounts'] }];
    const policy = await stack.kube.create({
      apiVersion: 'policies.kyverno.io/v1',
      kind: 'NamespacedDeletingPolicy',
      metadata: account.metadata,
      spec: { schedule: '@every 2s', matchConstraints: { resourceRules } },
    });
    await afterRun(stack, policy);
    expect(await stack.kube.get(refOf(account))).toBeDefined();
    const { checks } = JSON.parse((await reeve(stack.file.kubeconfig, 'doctor', '-o', 'json')).stdout);
    expect(checks.find(({ check }) => check === 'cleanup').findings).toEqual([
      {
        level: 'fault',
        problem: expect.stringContaining(
          'reeve-cleanup-controller may not delete, list serviceaccounts in unpermitted',
        ),
        advice: expect.stringMatching(
          /kubectl -n unpermitted create rolebinding .*--serviceaccount=reeve:reeve-cleanup-controller$/,
        ),
      },
    ]);
    await remove(stack, policy);
  });

  test('reeve plan shows what a policy would delete, and when, and deletes nothing', async ({ stack }) => {
    await setUp(stack, 'planned', [item('planned', 'stale', 'stale'), item('planned', 'fresh', 'fresh')]);
    const file = await fileOf(stack, 'planned', cleanupPolicy('planned', { schedule: '0 0 1 1 * 2090' }));
    const { code, stdout, stderr } = await reeve(stack.file.kubeconfig, 'plan', '-f', file, '-o', 'json');
    expect(code, stdout + stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      changes: [{ action: 'delete', object: refOf(item('planned', 'stale')) }],
      notes: [{ message: 'its next run is at 2090-01-01T00:00:00Z' }],
    });
    expect(await left(stack, 'planned')).toEqual(['fresh', 'stale']);
  });

  test('a role that is confined to some names is enough for a policy that spells them out', async ({ stack }) => {
    const range = (name) => ({
      apiVersion: 'v1',
      kind: 'LimitRange',
      metadata: { namespace: 'named', name },
      spec: { limits: [] },
    });
    const role = mayDelete('', 'limitranges', ['list', 'delete']);
    await setUp(stack, 'named', [
      range('one'),
      range('two'),
      { ...role, rules: [{ ...role.rules[0], resourceNames: ['one'] }] },
    ]);
    const create = (...names) =>
      stack.kube.create(
        cleanupPolicy('named', {
          match: { any: [{ resources: { kinds: ['LimitRange'], names } }] },
          conditions: undefined,
        }),
      );
    await expect(create('one', 'two')).rejects.toThrow('no permission to delete kind LimitRange');
    const policy = await eventually(() => create('one'));
    await untilAbsent(stack, refOf(range('one')));
    await untilPresent(stack, refOf(range('two')));
    await remove(stack, policy);
  });

  test('admission refuses a policy that could not run', async ({ stack }) => {
    await setUp(stack, 'refused', []);
    const create = (spec) => stack.kube.create(cleanupPolicy('refused', spec));
    const matching = (kind) => create({ match: { any: [{ resources: { kinds: [kind] } }] } });
    await expect(create({ schedule: '61 * * * *' })).rejects.toThrow(
      /"61 \* \* \* \*": schedule spec in the cleanupPolicy is not in proper cron format: .*minute/,
    );
    await expect(matching('Service')).rejects.toThrow('cleanup controller has no permission to delete kind Service');
    await expect(matching('Node')).rejects.toThrow("Cluster wide resource 'Node' not allowed in namespaced policy");
    await expect(matching('Unicorn')).rejects.toThrow('failed to get GVR for kind Unicorn');
  });

  test('a label expires after its duration or at its date, and one that cannot be read gets a warning', async ({
    stack,
  }) => {
    const labelled = (name, ttl) => item('ttl', name, 'any', { labels: { test: 'ttl', [TTL]: ttl } });
    await setUp(stack, 'ttl', [labelled('past', PAST), labelled('later', '1d'), labelled('shortened', '1w')]);
    expect(await createForWarnings(stack, labelled('garbled', '1month'))).toEqual([
      expect.stringMatching(/cannot be parsed as any recognizable format.*1month/),
    ]);
    const brief = await stack.kube.create(labelled('brief', '3s'));
    await untilAbsent(stack, refOf(brief));
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(brief.metadata.creationTimestamp) + 3_000);
    await untilLeft(stack, 'ttl', ['garbled', 'later', 'shortened']);
    await patch(stack, labelled('shortened'), { metadata: { labels: { [TTL]: '1s' } } });
    await untilLeft(stack, 'ttl', ['garbled', 'later']);
  });

  test('the label is honoured on a kind whose CRD and permission come later', async ({ stack }) => {
    const define = (kind, plural) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.example.com` },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { kind, plural },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
      },
    });
    const expired = (kind) =>
      until(kind, () =>
        stack.kube.create({ apiVersion: 'example.com/v1', kind, metadata: { name: 'old', labels: { [TTL]: PAST } } }),
      );
    await createAll(stack, [mayDelete('example.com', 'leaflets'), define('Poster', 'posters')]);
    const poster = await expired('Poster');
    await stack.kube.create(define('Leaflet', 'leaflets'));
    await untilAbsent(stack, refOf(await expired('Leaflet')));
    await untilPresent(stack, refOf(poster));
    await stack.kube.create(mayDelete('example.com', 'posters'));
    await untilAbsent(stack, refOf(poster));
  });
});

test('reeve pause holds policies and labels until reeve resume', async ({ stack }) => {
  const command = async (name) => expect(await reeve(stack.file.kubeconfig, name, '--all')).toMatchObject({ code: 0 });
  await command('pause');
  await eventually(async () => expect(await stack.metric('cleanup', 'ttl_controller_info')).toBe(0));
  await setUp(stack, 'held', [
    item('held', 'stale', 'stale'),
    item('held', 'expired', 'any', { labels: { test: 'held', [TTL]: PAST } }),
  ]);
  const policy = await stack.kube.create(cleanupPolicy('held'));
  const dueThrice = Date.parse(policy.metadata.creationTimestamp) + 3_500;
  await until('three times on the schedule to pass', () => Date.now() > dueThrice);
  expect([await left(stack, 'held'), await lastRun(stack, policy)]).toEqual([['expired', 'stale'], undefined]);
  await command('resume');
  await untilLeft(stack, 'held', []);
  await remove(stack, policy);
});

test('a missed run happens at start, survives a kill halfway, and is not repeated by the next leader', async ({
  stack,
}) => {
  const names = Array.from({ length: 600 }, (_, index) => `stale-${index}`);
  await setUp(
    stack,
    'missed',
    names.map((name) => item('missed', name, 'stale')),
  );
  // Once a year, and half a year from now, so that the missed run is the only one that is due.
  const month = ((new Date().getUTCMonth() + 6) % 12) + 1;
  const policy = await stack.kube.create(cleanupPolicy('missed', { schedule: `0 0 1 ${month} *` }));
  const deletes = () =>
    ['cleanup', 'cleanup-1'].reduce((sum, name) => sum + stack.log(name).split('ConfigMap missed/').length - 1, 0);
  await stack.kube.mergePatch(refOf(policy), { status: { lastExecutionTime: LONG_AGO } }, 'status');
  stack.signal('cleanup', 'SIGTERM');
  await until('the run to begin', deletes, 60_000);
  const killed = restart(stack, 'cleanup', 'SIGKILL');
  expect(await lastRun(stack, policy)).toBe(LONG_AGO);
  expect(await left(stack, 'missed')).not.toEqual([]);
  await killed;
  await untilLeft(stack, 'missed', []);
  const recorded = await until('the record', async () => {
    const time = await lastRun(stack, policy);
    return time !== LONG_AGO && time;
  });

  const witness = item('missed', 'witness', 'any', { labels: { test: 'missed', [TTL]: PAST } });
  await stack.kube.create(item('missed', 'late', 'stale'));
  await restart(stack, 'cleanup', 'SIGTERM');
  await untilAbsent(stack, refOf(await stack.kube.create(witness)));
  expect([await left(stack, 'missed'), await lastRun(stack, policy)]).toEqual([['late'], recorded]);
});

test('a leader that was frozen past its Lease deletes nothing when it wakes', async ({ stack }) => {
  const holder = async () => holderOf(await stack.kube.get(leaseRef('reeve', 'reeve-cleanup-leader')));
  const identity = await until('a leader', holder);
  const { pid, http } = stack.processes('cleanup').find((each) => stack.log(each.name).includes(identity));
  await setUp(stack, 'frozen', [item('frozen', 'timed', 'any', { labels: { test: 'frozen', [TTL]: '9s' } })]);
  const policy = await stack.kube.create(cleanupPolicy('frozen'));
  await afterRun(stack, policy);
  const sent = async () =>
    sumOf(await (await fetch(`${http}/metrics`)).text(), 'reeve_kube_requests_total', { method: 'DELETE' });
  const before = await sent();
  process.kill(pid, 'SIGSTOP');
  try {
    await until('another leader', async () => ![identity, undefined].includes(await holder()), 60_000);
    await stack.kube.create(item('frozen', 'stale', 'stale'));
    await untilLeft(stack, 'frozen', []);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await eventually(async () => expect(await stack.metric('cleanup', 'cleanup_leading')).toBe(1));
  expect(await sent()).toBe(before);
});
