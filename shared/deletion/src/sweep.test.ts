import { compileException, compilePolicy } from '@reeve/engine';
import { KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { sweep } from './sweep.ts';
import { deleteRuleOf } from './timetable.ts';

const served = (kind, namespaced) => ({
  ...{ apiVersion: 'v1', group: '', version: 'v1', kind, plural: `${kind.toLowerCase()}s` },
  ...{ namespaced, verbs: ['list', 'delete'], subresources: [] },
});
const KINDS = [served('Secret', true), served('Node', false)];

const secret = (name, stale, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { namespace: 'team', name, uid: name, resourceVersion: '1', ...metadata },
  data: stale && { stale },
});

/** Lists in pages of two, and checks preconditions. `beforeDelete` may change the objects, wait, or throw. */
async function run(objects, { resources = ['secrets'], namespace, beforeDelete, expression, get, ...more } = {}) {
  const { policy } = compilePolicy({
    apiVersion: 'policies.kyverno.io/v1',
    kind: namespace ? 'NamespacedDeletingPolicy' : 'DeletingPolicy',
    metadata: { name: 'tidy', namespace },
    spec: {
      schedule: '@daily',
      matchConstraints: { resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources }] },
      conditions: [{ name: 'stale', expression: expression ?? 'object.data.stale == "yes"' }],
    },
  });
  const stored = new Map(objects.map((object) => [object.metadata.name, object]));
  const kube = {
    discovery: { select: async (selects) => KINDS.filter(selects) },
    get,
    list: async ({ name }) => [stored.get(name) ?? []].flat(),
    async *pages({ kind }) {
      const items = objects.filter((object) => object.kind === kind);
      while (items.length > 0) yield { items: items.splice(0, 2) };
    },
    async delete({ metadata: { name, uid, resourceVersion } }) {
      await beforeDelete?.(name, stored);
      const now = stored.get(name)?.metadata;
      if (now && (now.uid !== uid || now.resourceVersion !== resourceVersion)) throw new KubeError(409, {});
      return stored.delete(name);
    },
  };
  const [deleted, troubles] = [[], []];
  const observer = {
    onDeleted: ({ object }) => deleted.push(object.metadata.name),
    onTrouble: ({ ref, message }) => troubles.push(`${ref?.name}: ${message}`),
  };
  const configuration = { current: { isFiltered: ({ name }) => name === 'filtered' } };
  const search = { policy, rule: deleteRuleOf(policy), kube, configuration, policies: { exceptions: [] }, ...more };
  return { ...(await sweep(search, observer, new AbortController().signal)), deleted: deleted.sort(), troubles };
}

test('it deletes what the conditions select, and nothing that is filtered, excepted, protected, going or unclear', async () => {
  const { exception } = compileException({
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'PolicyException',
    metadata: { name: 'keep', namespace: 'team' },
    spec: {
      policyRefs: [{ kind: 'DeletingPolicy', name: 'tidy' }],
      matchConditions: [{ name: 'named', expression: 'object.metadata.name == "excepted"' }],
    },
  });
  const objects = [
    ...['first', 'filtered', 'excepted'].map((name) => secret(name, 'yes')),
    secret('fresh', 'no'),
    secret('unclear', undefined),
    secret('managed', 'yes', { labels: { 'app.kubernetes.io/managed-by': 'kyverno' } }),
    secret('going', 'yes', { deletionTimestamp: '2030-01-01T00:00:00Z' }),
    secret('last', 'yes'),
  ];
  expect(await run(objects, { policies: { exceptions: [exception] }, sparesManaged: true })).toEqual({
    deleted: ['first', 'last'],
    troubles: [expect.stringMatching(/^unclear: a condition cannot be evaluated: .*no such key: data/)],
    unfinished: false,
  });
});

test.each([
  [403, false],
  [500, true],
])('a lookup that gets %d deletes nothing, though an empty answer would', async (status, unfinished) => {
  const expression = '!has(namespaceObject.metadata.labels)';
  const get = async ({ name }) => {
    if (name === 'team') throw new KubeError(status, { message: 'no' });
    return { metadata: { name } };
  };
  const objects = [secret('unclear'), secret('clear', undefined, { namespace: 'other' })];
  expect(await run(objects, { expression, get })).toEqual({
    deleted: ['clear'],
    troubles: ['unclear: no'],
    unfinished,
  });
});

test('an object that changes before its delete is judged again', async () => {
  const changes = new Map([
    ['revived', secret('revived', 'no', { resourceVersion: '2' })],
    ['replaced', secret('replaced', 'no', { uid: 'other' })],
    ['touched', secret('touched', 'yes', { resourceVersion: '2' })],
    ['gone', undefined],
  ]);
  const beforeDelete = (name, stored) =>
    changes.get(name) ? stored.set(name, changes.get(name)) : stored.delete(name);
  const objects = [...changes.keys()].map((name) => secret(name, 'yes'));
  expect(await run(objects, { beforeDelete })).toEqual({ deleted: ['touched'], troubles: [], unfinished: false });
});

test('an object that never stops changing is left for another pass', async () => {
  let version = 1;
  const beforeDelete = (name, stored) => stored.set(name, secret(name, 'yes', { resourceVersion: `${++version}` }));
  expect(await run([secret('busy', 'yes')], { beforeDelete })).toMatchObject({ deleted: [], unfinished: true });
});

test.each([
  [403, false],
  [500, true],
])('a delete that hangs and then gets %d holds up no later page', async (status, unfinished) => {
  let release;
  const othersAreDone = new Promise((resolve) => (release = resolve));
  async function beforeDelete(name) {
    if (name === 'e') release();
    if (name === 'a') throw await othersAreDone.then(() => new KubeError(status, { message: 'no' }));
  }
  const objects = [...'abcde'].map((name) => secret(name, 'yes'));
  expect(await run(objects, { beforeDelete })).toEqual({ deleted: [...'bcde'], troubles: ['a: no'], unfinished });
});

test('a namespaced policy reaches no other namespace and no cluster-wide kind, and a wildcard reaches nothing', async () => {
  const node = { ...secret('node', 'yes', { namespace: undefined }), kind: 'Node' };
  const objects = [secret('own', 'yes'), secret('foreign', 'yes', { namespace: 'other' }), node];
  expect(await run(objects, { namespace: 'team', resources: ['secrets', 'nodes'] })).toMatchObject({
    deleted: ['own'],
    troubles: [expect.stringContaining("Cluster wide resource 'nodes'")],
  });
  expect(await run(objects, { resources: ['*'] })).toMatchObject({
    deleted: [],
    troubles: [expect.stringContaining('name each kind')],
  });
});

test("a Secret's value stays out of the trouble that it causes", async () => {
  const { troubles } = await run([secret('key', 'aHVudGVyMg==')], { expression: '{"a": true}[object.data.stale]' });
  expect(troubles).toEqual([expect.stringContaining('no such key: [secret]')]);
});
