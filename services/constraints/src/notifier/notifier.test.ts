import { installNames } from '@reeve/install';
import { KubeError } from '@reeve/kube';
import { readSettings } from '@reeve/runtime';
import { expect, test, vi } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
import { eventChannel } from './event-channel.ts';
import { Ledger, QUIET_MS } from './ledger.ts';
import { Notifier } from './notifier.ts';
import { Routes } from './routes.ts';
import { notifierSettings } from './settings.ts';
import { tokenReader } from './tokens.ts';

const HOOK = 'https://hooks.example/a/secret-path';
const QUOTA = constraint('a', 'compute');

const blocked = (name, more = {}) => ({
  occasion: 'Blocked',
  at: Date.now(),
  namespace: 'a',
  constraint: QUOTA,
  workload: { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'a', name },
  reason: 'exceeded quota',
  ...more,
});

/** What outlives a leader: the bucket, the cluster's Events, and the receivers. */
function world(flags = { webhookUrl: HOOK }) {
  const place = scene();
  const [entries, events, posts, losses, warnings] = [new Map(), new Map(), [], [], []];
  const answers = { post: async () => 200, event: async () => {} };
  const store = {
    get: async (key) => entries.get(key),
    put: async (key, value) => void entries.set(key, value),
    delete: async (key) => void entries.delete(key),
    async swap(key, decide) {
      const value = decide(entries.get(key));
      if (value) entries.set(key, value);
      return value;
    },
  };
  const kube = {
    within: () => kube,
    get: async () => ({ data: { token: btoa('sesame') } }),
    async create(event) {
      await answers.event();
      if (events.has(event.metadata.name)) throw new KubeError(409, {});
      events.set(event.metadata.name, event);
    },
  };
  const log = { warn: (...said) => warnings.push(JSON.stringify(said)) };
  const routes = new Routes({
    settings: readSettings(notifierSettings, flags, {}),
    notificationPolicies: place.notificationPolicies,
    events: eventChannel(kube, 'reeve'),
    outbound: { send: async (request) => (posts.push(request), { status: await answers.post(request) }) },
    readToken: tokenReader(kube, installNames({ installName: 'reeve' }), log),
    log,
  });
  function leader() {
    const meters = { sent() {}, attempted() {}, lost: (reason) => losses.push(reason) };
    const { signal } = new AbortController();
    const options = { routes, meters, log, signal, audienceOf: place.audienceOf, retryDelaysMs: [0, 0] };
    const notifier = new Notifier({ ...options, ledger: new Ledger(store) });
    async function tell(...notifications) {
      for (const each of notifications) await notifier.notify(each);
      await notifier.idle();
    }
    return { notifier, tell };
  }
  return { ...place, leader, answers, events, posts, losses, warnings };
}

const never = () => new Promise(() => {});

test('a repeat is not told, by this leader or the next, until an hour has passed or the constraint is edited', async () => {
  const { leader, posts } = world();
  await leader().tell(blocked('web'), blocked('web', { reason: 'in other words' }));
  const next = leader();
  await next.tell(blocked('web'));
  expect(posts).toHaveLength(1);
  await next.tell(blocked('web', { constraint: { ...QUOTA, revision: '2' } }));
  await next.tell(blocked('web', { at: Date.now() + QUIET_MS }));
  expect(posts).toHaveLength(3);
});

test('an old refusal that is read again after its constraint was edited is not told again', async () => {
  const { leader, posts } = world();
  const refusal = blocked('web', { at: Date.now() - 1_000 });
  await leader().tell(refusal);
  await leader().tell({ ...refusal, constraint: { ...QUOTA, revision: '2' } });
  expect(posts).toHaveLength(1);
});

test('two leaders at once send it once', async () => {
  const { leader, posts, events } = world();
  await Promise.all([leader().tell(blocked('web')), leader().tell(blocked('web'))]);
  expect([posts.length, events.size]).toEqual([1, 1]);
});

test('after a leader dies in mid-send, the next makes sure of the Event and does not POST again', async () => {
  const { leader, answers, posts, events } = world();
  Object.assign(answers, { post: never, event: never });
  await leader().notifier.notify(blocked('web'));
  await vi.waitFor(() => expect(posts).toHaveLength(1));
  Object.assign(answers, { post: async () => 200, event: async () => {} });
  await leader().tell(blocked('web'));
  expect([posts.length, events.size]).toEqual([1, 1]);
});

test.each([
  [503, 3],
  [429, 3],
  [400, 1],
])('a receiver that answers %i is tried %i times, and what it did not take is still owed', async (status, attempts) => {
  const { leader, answers, posts, events, losses, warnings } = world();
  answers.post = async () => status;
  await leader().tell(blocked('web'));
  expect([posts.length, losses]).toEqual([attempts, ['failed']]);
  expect(warnings.join()).toContain('https://hooks.example');
  expect(warnings.join()).not.toContain('secret-path');
  answers.post = async () => 200;
  await leader().tell(blocked('web'));
  expect([posts.length, events.size]).toEqual([attempts + 1, 1]);
});

test("a namespace's rate is spent neither by repeats, nor by changes, nor by another namespace", async () => {
  const { leader, events, losses } = world({});
  const { tell } = leader();
  const names = Array.from({ length: 10 }, (_, index) => `w${index}`);
  const now = vi.spyOn(performance, 'now').mockReturnValue(1);
  try {
    await tell(
      ...names.map((name) => ({
        occasion: 'Added',
        at: Date.now(),
        namespace: 'a',
        constraint: constraint('a', name),
      })),
    );
    for (const name of names) await tell(blocked(name), blocked(name), blocked(name, { namespace: 'b' }));
    expect([events.size, losses]).toEqual([30, []]);
    await tell(blocked('one-more'));
    expect(losses).toEqual(['rate_limited']);
    now.mockReturnValue(1_000);
    await tell(blocked('one-more'));
    expect(events.size).toBe(31);
  } finally {
    now.mockRestore();
  }
});

test('a silent receiver fills its own queue, and holds up no Event', async () => {
  const { leader, answers, posts, events, losses } = world();
  answers.post = never;
  const { notifier } = leader();
  for (let index = 0; index < 105; index++) await notifier.notify(blocked('web', { namespace: `n${index}` }));
  await vi.waitFor(() => expect(events.size).toBe(105));
  expect([posts.length, losses]).toEqual([3, ['queue_full', 'queue_full']]);
});

test("every policy's channels are active, each from its least severity, and one address gets a message once", async () => {
  const { leader, setPolicy, posts } = world();
  const slack = { enabled: true, webhookUrl: 'https://slack.example/x' };
  setPolicy('one', { channels: { slack, webhook: { enabled: true, url: HOOK } } });
  setPolicy('two', { channels: { webhook: { enabled: false, url: 'https://off.example/' } } });
  setPolicy('three', { channels: { webhook: { enabled: true, url: 'file:///etc/hosts' } } });
  const { tell } = leader();
  await tell(blocked('web', { occasion: 'Violated' }));
  expect(posts.splice(0).map(({ url }) => url)).toEqual([HOOK]);
  await tell(blocked('web'));
  expect(posts.map(({ url }) => url).sort()).toEqual([HOOK, slack.webhookUrl]);
});

test("one of Reeve's own Secrets is never a token", async () => {
  const { leader, setPolicy, posts, warnings } = world({});
  setPolicy('one', {
    channels: { webhook: { enabled: true, url: HOOK, authSecretRef: { name: 'reeve-nats-worker', key: 'token' } } },
  });
  await leader().tell(blocked('web'));
  expect(posts).toEqual([]);
  expect(warnings.join()).toContain("is Reeve's own");
});

test('what a NotificationPolicy hides leaves by no channel', async () => {
  const { leader, setPolicy, posts, events } = world({ webhookUrl: HOOK, slackWebhookUrl: 'https://slack.example/x' });
  const objection = (name) => blocked(name, { constraint: constraint(undefined, 'hush'), reason: 'hush objects' });
  const outputs = () => [...posts.splice(0).map(({ body }) => body), JSON.stringify([...events.values()].at(-1))];
  const { tell } = leader();
  await tell(objection('before'));
  expect(outputs().map((text) => text.includes('hush'))).toEqual([true, true, true]);
  setPolicy('strict', { developerScope: { showConstraintName: 'same-namespace-only' } });
  await tell(objection('after'));
  expect(outputs().map((text) => text.includes('hush'))).toEqual([false, false, false]);
});

test("a user's text stays text in Slack", async () => {
  const { leader, posts } = world({ slackWebhookUrl: 'https://slack.example/x' });
  await leader().tell(blocked('<!channel>', { reason: '<https://example.com|click>' }));
  const { text, blocks } = JSON.parse(posts[0].body);
  expect(text).toBe('a: Deployment &lt;!channel&gt; is blocked by ResourceQuota compute');
  expect(new Set(blocks.flatMap((block) => [block.text, ...(block.fields ?? [])]).map(({ type }) => type))).toEqual(
    new Set(['plain_text']),
  );
});
