import { expect, test } from 'vitest';
import { accessBehind, CallerLookups, EVERYTHING, WITHHELD } from './caller-lookups.ts';
import { withoutSecrets } from './secret-patch.ts';

const user = { username: 'ada', groups: ['devs'] };

test.each([
  ['/api/v1/namespaces/a/secrets/b', { verb: 'get', group: '', resource: 'secrets', namespace: 'a', name: 'b' }],
  ['/apis/apps/v1/deployments?labelSelector=a', { verb: 'list', group: 'apps', resource: 'deployments' }],
  ['/api/v1/namespaces/a', { verb: 'get', group: '', resource: 'namespaces', namespace: 'a', name: 'a' }],
  ['/api/v1/namespaces', { verb: 'list', group: '', resource: 'namespaces' }],
  ['/api/v1/namespaces/a/status', EVERYTHING],
  ['/api/v1/namespaces/a/pods/b/log', EVERYTHING],
  ['/api/v1/namespaces/a/pods/..', EVERYTHING],
  ['/api/v1/namespaces/a/pods/b%2Flog', EVERYTHING],
  ['/api/v1/watch/secrets', EVERYTHING],
  ['/metrics', EVERYTHING],
])('a call to %s takes the access that the API server would ask of the caller, or more', (path, access) => {
  expect(accessBehind({ method: 'GET', path }, user)).toEqual(access);
});

test('only a review of their own access is free', () => {
  const review = (spec) =>
    accessBehind({ method: 'POST', path: '/apis/authorization.k8s.io/v1/subjectaccessreviews', body: { spec } }, user);
  expect(review({ user: 'ada', groups: ['devs'] })).toBeUndefined();
  expect(review({ user: 'bob' })).toMatchObject({ verb: 'create' });
  expect(review({ user: 'ada', groups: ['admins'] })).toMatchObject({ verb: 'create' });
});

/** For someone who may do anything in the namespace `a`, where every object is this one. */
function lookupsFinding(object) {
  const discovery = { resolve: async ({ kind }) => ({ group: '', plural: kind, namespaced: kind === 'Secret' }) };
  const callers = new CallerLookups({ user, may: async ({ namespace }) => namespace === 'a' }, discovery, undefined);
  return { callers, lookups: callers.confine({ get: () => object, list: () => [object] }) };
}

test('a role in one namespace opens no cluster-scoped object, though the rule names that namespace', async () => {
  const { lookups } = lookupsFinding({ kind: 'Namespace' });
  const query = { apiVersion: 'v1', kind: 'Namespace', namespace: 'a' };
  await expect(lookups.list(query)).rejects.toThrow(WITHHELD);
  await expect(lookups.get({ ...query, name: 'b' })).rejects.toThrow(WITHHELD);
});

test('a patch is shown without the values of a Secret that a rule looked up', async () => {
  const { callers, lookups } = lookupsFinding({ kind: 'Secret', data: { word: btoa('sesame') } });
  await lookups.get({ apiVersion: 'v1', kind: 'Secret', namespace: 'a', name: 'b' });
  const patchWith = (value) => [{ op: 'add', path: '/env', value: [{ name: 'WORD', value, order: 1 }] }];
  expect(withoutSecrets(patchWith('open sesame'), callers.secrets)).toEqual(patchWith('open [secret]'));
});
