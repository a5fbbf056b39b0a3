import { expect, test } from 'vitest';
import { accessBehind, EVERYTHING } from './caller-lookups.ts';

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
