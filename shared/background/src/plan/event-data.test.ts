import { expect, test } from 'vitest';
import { project, requestFieldsFor } from './event-data.ts';

const POD = {
  metadata: { name: 'web', labels: { a: '1', b: '2' } },
  spec: { containers: [{ name: 'c', image: 'i' }] },
};

test.each([
  ['nothing', [], {}],
  ['the whole', [['spec'], []], POD],
  ['one member', [['metadata', 'labels', 'a']], { metadata: { labels: { a: '1' } } }],
  ['the wider of two paths', [['metadata', 'name'], ['metadata']], { metadata: POD.metadata }],
  ['all of a list', [['spec', 'containers', 'name']], { spec: POD.spec }],
  ['the parents of what is missing', [['metadata', 'annotations', 'a'], ['status']], { metadata: {} }],
  ['nothing inherited', [['constructor'], ['__proto__']], {}],
])('an event carries %s', (_, paths, expected) => {
  expect(project(POD, paths)).toStrictEqual(expected);
});

test('__proto__ is carried as an ordinary key', () => {
  const object = JSON.parse('{"__proto__":{"a":1,"b":2}}');
  expect(JSON.stringify(project(object, [['__proto__', 'a']]))).toBe('{"__proto__":{"a":1}}');
});

test('a rule that matches by role is repaired with the roles that it was admitted with', () => {
  const rule = { reads: { request: [] }, matcher: { readsUser: true, readsRoles: true } };
  const request = { operation: 'CREATE', userInfo: {}, roles: ['team:dev'], clusterRoles: ['view'] };
  expect(requestFieldsFor([rule], { ...request, uid: 'unread' })).toEqual(request);
});
