import { expect, test } from 'vitest';
import { parseAdmissionRequest } from './index.ts';

const request = {
  uid: 'u',
  kind: { group: '', version: 'v1', kind: 'Secret' },
  resource: { group: '', version: 'v1', resource: 'secrets' },
  operation: 'CREATE',
  userInfo: { username: 'dev', groups: ['team'], extra: { scopes: ['a'] } },
  object: { metadata: { name: 's' } },
  oldObject: null,
};

test('returns the request itself', () => {
  expect(parseAdmissionRequest(request)).toBe(request);
});

test.each([
  [undefined, 'request must'],
  [{ ...request, uid: '' }, 'request.uid'],
  [{ ...request, operation: 'PATCH' }, 'request.operation'],
  [{ ...request, kind: 'Secret' }, 'request.kind'],
  [{ ...request, namespace: 1 }, 'request.namespace'],
  [{ ...request, userInfo: { groups: 'team' } }, 'request.userInfo.groups'],
  [{ ...request, object: null }, 'request.object'],
  [{ ...request, dryRun: 'true' }, 'request.dryRun'],
])('names the bad field %#', (value, field) => {
  expect(() => parseAdmissionRequest(value)).toThrow(field);
});
