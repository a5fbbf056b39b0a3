import { toStoredPolicy } from '@reeve/policies';
import { Slots } from '@reeve/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Catalogue } from '../catalogue.ts';
import { KindScan } from './kind-scan.ts';
import { Plans } from './plans.ts';

const PODS = { apiVersion: 'v1', group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

function policy(name, resources = {}, labels = {}) {
  const rule = { name: 'r', match: { any: [{ resources: { kinds: ['Pod'], ...resources } }] }, validate: { deny: {} } };
  return toStoredPolicy({
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name, labels },
    spec: { rules: [rule] },
  });
}

function plansOf(...stored) {
  const settings = { enableReporting: ['validate'], backgroundScan: true };
  return new Plans(new Catalogue({ stored, native: [], exceptions: [], settings }), [PODS], {});
}

function scene(plans, { holds = () => true, fails = () => false, during = () => undefined, onList } = {}) {
  const warnings = [];
  const log = { warn: (fields) => warnings.push(fields) };
  const [objects, calls, stop] = [new Map(), [], new AbortController()];
  const kube = {
    get: async ({ name }) => (calls.push(`get ${name}`), objects.get(name)),
    async *pages() {
      calls.push('list');
      onList?.();
      yield { items: [...objects.values()] };
    },
  };
  async function scan({ metadata: { name } }) {
    calls.push(`scan ${name}`);
    during();
    if (fails(name)) throw new Error('refused');
    return { findings: [], unanswered: false };
  }
  const kindScan = new KindScan([PODS], plans, { kube, slots: new Slots(2), holds, scan, log });
  kindScan.sink.endList();
  void kindScan.run(stop.signal);
  onTestFinished(() => stop.abort());
  let version = 0;
  function put(name, { metadata, ...rest } = {}) {
    objects.set(name, {
      ...rest,
      metadata: { name, uid: name, namespace: 'a', resourceVersion: `${++version}`, ...metadata },
    });
    kindScan.sink.put(objects.get(name));
  }
  async function settle() {
    await vi.waitFor(() => expect(kindScan.backlog).toBe(0), { interval: 5, timeout: 4_000 });
    return calls.splice(0);
  }
  return { kindScan, put, settle, warnings };
}

test('a resource is evaluated again for its content, labels or annotations, and not for its status', async () => {
  const { put, settle } = scene(plansOf(policy('p')));
  put('x');
  expect(await settle()).toEqual(['get x', 'scan x']);
  put('x', { status: { ready: true } });
  expect(await settle()).toEqual(['get x']);
  put('x', { metadata: { generation: 1, labels: { a: 'b' } } });
  expect(await settle()).toEqual(['get x', 'scan x']);
  put('x', { metadata: { generation: 1, labels: { a: 'b' } }, status: {} });
  expect(await settle()).toEqual([]);
});

test('a policy has only the resources evaluated again that it may match', async () => {
  const everywhere = policy('p');
  const { kindScan, put, settle } = scene(plansOf(everywhere));
  put('x');
  put('y', { metadata: { namespace: 'b' } });
  await settle();
  const optedOut = policy('r', {}, { 'reports.kyverno.io/disabled': '' });
  kindScan.replan(plansOf(everywhere, policy('q', { namespaces: ['b'] }), optedOut));
  expect(await settle()).toEqual(['get y', 'scan y']);
});

test("many resources take one list, another replica's are passed over, and one that fails holds up no other", async () => {
  const { kindScan, put, settle } = scene(plansOf(policy('p')), {
    holds: (uid) => uid !== '1',
    fails: (name) => name === '0',
  });
  const names = Array.from({ length: 30 }, (_, index) => `${index}`);
  for (const name of names) put(name);
  expect(await settle()).toEqual(['list', ...names.toSpliced(1, 1).map((name) => `scan ${name}`)]);
  expect(kindScan.failing).toBe(1);
});

test('a change of policy during a round does not list again for the resources that the round has yet to reach', async () => {
  const later = plansOf(policy('q'));
  const { kindScan, put, settle } = scene(plansOf(policy('p')), { during: () => kindScan.replan(later) });
  for (let index = 0; index < 30; index++) put(`${index}`);
  expect((await settle()).filter((call) => call === 'list')).toHaveLength(1);
});

test('a list that keeps failing is one warning and one problem, and its resources are scanned once it works', async () => {
  let isAway = true;
  const onList = () => {
    if (isAway) throw new Error('away');
  };
  const { kindScan, put, settle, warnings } = scene(plansOf(policy('p')), { onList });
  for (let index = 0; index < 30; index++) put(`${index}`);
  const outcomes = [];
  const scanAll = () => {
    for (const sighting of kindScan.sink.entries.values())
      kindScan.schedule(sighting, true, (outcome) => outcomes.push(outcome));
    return settle();
  };
  await scanAll();
  expect(outcomes).toEqual(Array(30).fill({ problem: 'Pod: away' }));
  expect(kindScan.failing).toBe(30);
  await scanAll();
  isAway = false;
  await scanAll();
  expect(kindScan.failing).toBe(0);
  expect(warnings).toEqual([{ kind: 'Pod', resources: 30, problem: 'away' }]);
});
