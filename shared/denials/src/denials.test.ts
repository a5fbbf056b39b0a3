import { Lifetime } from '@reeve/runtime';
import { expect, test } from 'vitest';
import { DenialSender } from './denial-sender.ts';
import { decodeDenials, encodeDenials } from './denial.ts';
import { RecentDenials } from './recent-denials.ts';

const denial = (namespace, name, more = {}) => ({
  at: Date.now(),
  operation: 'CREATE',
  subject: { apiVersion: 'v1', kind: 'Pod', namespace, name },
  user: 'someone',
  causes: [{ policy: { kind: 'ClusterPolicy', name: 'p', uid: 'u' }, rule: 'r', status: 'fail', message: 'no' }],
  ...more,
});
const namesOf = (denials) => denials.map(({ subject }) => subject.name);

test("a sender merges a controller's repeats, cuts off one namespace's flood, counts it, and flushes at the end", async () => {
  const [texts, counts, lifetime] = [[], { sent: 0, dropped: 0 }, new Lifetime()];
  const metrics = { counter: () => ({ inc: ({ outcome }, by) => (counts[outcome] += by) }) };
  const sender = new DenialSender({ append: async (text) => void texts.push(text) }, { metrics, lifetime });
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: 'w' };
  for (let index = 0; index < 50; index++) {
    sender.send('flood', () => denial('flood', `pod-${index}`));
    sender.send('shop', () => denial('shop', `web-${index}`, { owner }));
  }
  await lifetime.end();
  expect(counts).toEqual({ sent: 21, dropped: 30 });
  expect(namesOf(texts.flatMap(decodeDenials))).toContain('web-49');
});

test('the memory keeps the latest of each, for an hour and within its bounds, and tells of a replay once', () => {
  const recent = new RecentDenials();
  const heard = [];
  recent.subscribe((each) => heard.push(each), new AbortController().signal);
  const first = denial('shop', 'web');
  for (const each of [first, first, denial('shop', 'stale', { at: 1 })]) recent.add(each);
  expect([heard.length, recent.inNamespace('shop')]).toEqual([2, [first]]);
  for (let index = 0; index < 150; index++) recent.add(denial('flood', `pod-${index}`));
  expect([recent.inNamespace('flood').length, recent.inNamespace('shop').length]).toEqual([100, 1]);
  for (let index = 0; index < 10_000; index++) recent.add(denial(`n${index}`, 'pod'));
  expect(recent.all().length).toBeLessThan(6_000);
  expect(recent.inNamespace('n9999')).toHaveLength(1);
});

test('a batch of a later format, or a broken one, is skipped with a word', async () => {
  const [recent, problems] = [new RecentDenials(), []];
  const texts = ['{"format":2}', '{', encodeDenials([denial('shop', 'web')])];
  await recent.follow(
    { follow: async (receive) => texts.forEach(receive) },
    { warn: ({ problem }) => problems.push(problem) },
  );
  expect(problems).toEqual(['it has format 2, and this release reads format 1', expect.any(String)]);
  expect(namesOf(recent.all())).toEqual(['web']);
});
