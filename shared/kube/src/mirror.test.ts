import { expect, test } from 'vitest';
import { isNewerVersion, Mirror } from './mirror.ts';

const object = (name, value, namespace?) => ({ metadata: { name, namespace }, value });

function mirrorOf(...objects) {
  const changes = [];
  const mirror = new Mirror({
    project: ({ value }) => value,
    onChange: (key, current, previous) => changes.push(`${key}: ${previous} > ${current}`),
  });
  for (const each of objects) mirror.put(each);
  changes.length = 0;
  return { mirror, changes };
}

test('only a change of what is kept is reported', () => {
  const { mirror, changes } = mirrorOf(object('a', 1, 'team'));
  mirror.put(object('a', 1, 'team'));
  mirror.put(object('a', 2, 'team'));
  mirror.put(object('a', 3));
  mirror.remove(object('a', 2, 'team'));
  mirror.remove(object('unknown', 0));
  expect(changes).toEqual(['team/a: 1 > 2', '/a: undefined > 3', 'team/a: 2 > undefined']);
  expect(mirror.get({ name: 'a' })).toBe(3);
});

test('a list removes what it lacks, but only once it is complete', () => {
  const { mirror, changes } = mirrorOf(object('kept', 1), object('gone', 1));
  mirror.beginList();
  mirror.put(object('kept', 1));
  expect([mirror.synced, changes]).toEqual([false, []]);
  mirror.endList();
  expect([mirror.synced, changes]).toEqual([true, ['/gone: 1 > undefined']]);
});

test('what only a list that broke off had seen is removed by the next', () => {
  const { mirror } = mirrorOf(object('old', 1));
  mirror.beginList();
  mirror.put(object('brief', 1));
  mirror.beginList();
  mirror.put(object('old', 1));
  mirror.endList();
  expect([...mirror.entries.keys()]).toEqual(['/old']);
});

test.each([
  ['10', '9', true],
  ['9', '10', false],
  ['7', '7', false],
  ['1', '', true],
  ['9007199254740993', '9007199254740992', true],
])('version %s is newer than "%s": %s', (version, than, newer) => {
  expect(isNewerVersion(version, than)).toBe(newer);
});
