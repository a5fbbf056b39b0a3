import { expect, test } from 'vitest';
import { mergeRequests } from './merge.ts';
import { FAILURE, POLICY, requestOf } from './request.test-support.ts';

const output = (name, apiVersion = 'example.com/v1') => ({ apiVersion, kind: 'Widget', name });
const retired = (rule, keep) => ({ rule, keep });

test.each([
  ['the newer id and cause', { id: 'old', cause: 'CREATE' }, { id: 'new' }, { id: 'new', cause: 'sync' }],
  ['every rule, once', { rules: ['a', 'b'] }, { rules: ['b', 'c'] }, { rules: ['a', 'b', 'c'] }],
  ['the mark of a tick', { cause: 'tick' }, { cause: 'UPDATE' }, { cause: 'tick' }],
  ['the higher generation', { policy: { ...POLICY, generation: 5 } }, {}, { policy: { generation: 5 } }],
  [
    'a re-created policy, whatever its generation',
    { policy: { ...POLICY, generation: 5 } },
    { policy: { ...POLICY, uid: 'again' } },
    { policy: { uid: 'again', generation: 1 } },
  ],
  ['the failure so far', { failure: FAILURE }, {}, { failure: FAILURE }],
  ['the most attempts', { failure: FAILURE }, { failure: { ...FAILURE, attempts: 1 } }, { failure: FAILURE }],
  [
    'every output, once',
    { outputs: [output('a'), output('b')] },
    { outputs: [output('b', 'example.com/v2')] },
    { outputs: [output('a'), output('b', 'example.com/v2')] },
  ],
  ['outputs that only one knows', { outputs: [output('a')] }, {}, { outputs: [output('a')] }],
  ['"no earlier run" when both say so', { outputs: [] }, { outputs: [] }, { outputs: [] }],
  ['no word of earlier runs when only the older has one', { outputs: [] }, {}, { outputs: undefined }],
  ['no word of earlier runs when only the newer has one', {}, { outputs: [] }, { outputs: undefined }],
  [
    "either one's word that a retired rule's outputs stay",
    { retired: [retired('a', true), retired('b', false), retired('c', false)] },
    { retired: [retired('a', false), retired('b', true)] },
    { retired: [retired('a', true), retired('b', true), retired('c', false)] },
  ],
])('in either order, a merge keeps %s', (_, olderFields, newerFields, expected) => {
  const [older, newer] = [requestOf(olderFields), requestOf({ ...newerFields, createdAt: 2_000 })];
  for (const merged of [mergeRequests([older, newer]), mergeRequests([newer, older])]) {
    merged.retired?.sort((a, b) => a.rule.localeCompare(b.rule));
    expect(merged).toMatchObject({ ...expected, createdAt: 2_000 });
  }
});
