import { expect, test } from 'vitest';
import { noticeOf } from './outcome-notices.ts';

const pod = (metadata, spec = {}) => ({ kind: 'Pod', metadata: { name: 'web', uid: 'u', ...metadata }, spec });
const SUBJECT = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web' };

function noticeFor(operation, object, { oldObject, name = 'web', ...rest } = {}) {
  const resource = { group: '', version: 'v1', kind: 'Pod' };
  return noticeOf({
    input: { resource, namespace: 'shop', name, object, request: { operation, oldObject } },
    blocked: false,
    ...rest,
  });
}

test('a notice says what will show that its operation was stored', () => {
  expect(noticeFor('CREATE', pod())).toEqual({ subject: { ...SUBJECT, uid: 'u' }, awaits: {} });
  expect(noticeFor('CREATE', pod(), { mutated: pod() })).toEqual({ subject: SUBJECT, awaits: {} });
  const nameless = pod({ name: undefined, generateName: 'web-', labels: { a: 'b' } });
  expect(noticeFor('CREATE', pod(), { name: '', mutated: nameless }).awaits).toEqual({
    generateName: 'web-',
    labels: { a: 'b' },
  });
  const oldObject = pod({ resourceVersion: '4' });
  expect(noticeFor('UPDATE', pod({ generation: 2 }), { oldObject }).awaits).toEqual({
    replacedVersion: '4',
    generation: 2,
  });
});

test('what stores nothing new has no notice', () => {
  expect(noticeFor('CREATE', pod(), { blocked: true })).toBeUndefined();
  expect(noticeFor('DELETE', pod(), { oldObject: pod() })).toBeUndefined();
  expect(noticeFor('UPDATE', pod(), { oldObject: pod() })).toBeUndefined();
  expect(noticeFor('UPDATE', pod(), { oldObject: pod({}, { a: 1 }), mutated: pod({}, { a: 1 }) })).toBeUndefined();
  expect(noticeFor('CREATE', { kind: 'Eviction', metadata: {} })).toBeUndefined();
});
