import { expect, test } from 'vitest';
import { TestCluster } from '../cluster.test-support.ts';
import { readBehind } from './call-reads.ts';

const { discovery } = new TestCluster();
const one = { metadata: { resourceVersion: '7' } };
const list = { items: [one] };
const SECRETS = '/api/v1/namespaces/vault/secrets';
const secrets = { apiVersion: 'v1', kind: 'Secret', namespace: 'vault' };
const selector = { matchExpressions: [{ key: 'a.io/b', operator: 'In', values: ['c'] }] };

test.each([
  [`${SECRETS}/a%3Ab`, one, { ...secrets, name: 'a:b' }, [one]],
  [`${SECRETS}/absent`, undefined, { ...secrets, name: 'absent' }, []],
  [`${SECRETS}/`, list, secrets, [one]],
  [`${SECRETS}?labelSelector=a.io/b%3Dc`, list, { ...secrets, selector }, [one]],
  ['/api/v1/namespaces/vault', one, { apiVersion: 'v1', kind: 'Namespace', name: 'vault' }, [one]],
  [
    '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
    list,
    { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
    [one],
  ],
])('%s is a read', async (path, answer, read, found) => {
  expect(await readBehind({ method: 'GET', path }, answer, discovery)).toEqual({ read, found });
});

test.each([
  ['POST', SECRETS, one],
  ['GET', `${SECRETS}?limit=1`, list],
  ['GET', `${SECRETS}?labelSelector=a!=b`, list],
  ['GET', `${SECRETS}?labelSelector=a=b&fieldSelector=type=Opaque`, list],
  ['GET', '/api/v1/namespaces/team/pods/web/status', one],
  ['GET', '/api/v1/namespaces/team/status', one],
  ['GET', '/apis/metrics.k8s.io/v1beta1/nodes', list],
  ['GET', '/version', {}],
])('%s %s is left to ticks', async (method, path, answer) => {
  expect(await readBehind({ method, path }, answer, discovery)).toBeUndefined();
});
