import { expect, test } from 'vitest';
import { Bucket } from './bucket.ts';

test('gives the entries that a history ended before, but for deleted ones', async () => {
  const entry = (key, operation = 'PUT') => ({ key, operation, string: () => JSON.stringify(`of ${key}`) });
  const stored = [entry('early'), entry('late'), entry('deleted', 'DEL')];
  const store = { history: () => stored.slice(0, 1), get: (key) => stored.find((each) => each.key === key) };
  const subjects = Object.fromEntries(stored.map(({ key }) => [`$KV.bucket.${key}`, 1]));
  const session = {
    stream: { views: { kv: () => store } },
    manager: { streams: { info: () => ({ state: { subjects } }) } },
  };
  const bucket = new Bucket({ session: () => session }, { name: 'bucket', format: 1, parse: (value) => value });

  expect(Object.fromEntries(await bucket.entries())).toEqual({ early: 'of early', late: 'of late' });
});
