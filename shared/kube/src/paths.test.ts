import { expect, test } from 'vitest';
import { collectionPath, objectPath, queryOf } from './paths.ts';

const PODS = { apiVersion: 'v1', group: '', kind: 'Pod', plural: 'pods', namespaced: true };
const WIDGETS = { apiVersion: 'a.io/v2', group: 'a.io', kind: 'Widget', plural: 'widgets', namespaced: false };

test('a path has a namespace only where the kind has one', () => {
  expect(collectionPath(PODS)).toBe('/api/v1/pods');
  expect(objectPath(PODS, { namespace: 'a', name: 'web' }, 'status')).toBe('/api/v1/namespaces/a/pods/web/status');
  expect(objectPath(WIDGETS, { namespace: 'a', name: 'w' })).toBe('/apis/a.io/v2/widgets/w');
  expect(() => objectPath(PODS, { name: 'web' })).toThrow('Pod web needs a namespace');
});

test('a name stays one segment', () => {
  expect(objectPath(WIDGETS, { name: 'a:b?dryRun=All#é' })).toBe('/apis/a.io/v2/widgets/a%3Ab%3FdryRun%3DAll%23%C3%A9');
});

test.each(['', '.', '..', 'a/b', 'a%2Fb'])(
  '"%s" is refused as a name, since it would address something else',
  (name) => {
    expect(() => objectPath(WIDGETS, { name })).toThrow('cannot be the name of a Kubernetes object');
    expect(() => objectPath(PODS, { namespace: name, name: 'web' })).toThrow(/cannot be the name|needs a namespace/);
  },
);

test('a query escapes its selectors, and leaves out what is empty', () => {
  const query = queryOf({ name: 'a,b=c&d', selector: { matchLabels: { app: 'web' } } }, { limit: '5', continue: '' });
  expect(Object.fromEntries(new URLSearchParams(query))).toEqual({
    labelSelector: 'app in (web)',
    fieldSelector: 'metadata.name=a\\,b\\=c&d',
    limit: '5',
  });
});
