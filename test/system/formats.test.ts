import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Bus } from '@reeve/bus';
import { natsPermissions } from '@reeve/install';
import { startLocalStack } from '@reeve/local-stack';
import { failureKey, parseRequest, RequestStore, reshard, subjectOf } from '@reeve/requests';
import { Lifetime } from '@reeve/runtime';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { programs } from '../harness/chart/helm.ts';
import { until } from '../harness/until.ts';

/** Breaks off at a chosen call to NATS, as a process does that is killed there. */
class InterruptedBus extends Bus {
  callsLeft = Infinity;

  override session() {
    if (this.callsLeft-- <= 0) throw new Error('interrupted');
    return super.session();
  }
}

const lifetime = new Lifetime();
const warnings = [];
let bus: Bus, operator: InterruptedBus;

beforeAll(async () => {
  const stateDir = await mkdtemp(path.join(tmpdir(), 'reeve-formats-'));
  lifetime.onEnd(() => rm(stateDir, { recursive: true, force: true }));
  const natsUsers = { admin: {}, operator: natsPermissions.operator };
  const stack = await startLocalStack({
    stateDir,
    programs,
    natsUsers,
    env: process.env,
    signal: lifetime.signal,
    onEvent() {},
  });
  lifetime.onEnd(() => stack.stop());
  const log = { info() {}, warn: ({ problem }) => warnings.push(problem) };
  bus = new Bus({ url: stack.natsUrl('admin'), name: 'test', log });
  operator = new InterruptedBus({ url: stack.natsUrl('operator'), name: 'test', log });
  lifetime.onEnd(() => Promise.all([bus.close(), operator.close()]));
  await until('NATS', () => bus.connected && operator.connected);
});
afterAll(() => lifetime.end());

async function wipe() {
  const { streams } = bus.session().manager;
  for (const name of await streams.names().next()) await streams.delete(name);
}
beforeEach(wipe);

const storeOf = (shards, streamMaxMib = 8) => new RequestStore(bus, { shards, streamMaxMib, natsReplicas: 1 });
const open = async (store) => (await store.open(lifetime.signal), store);

const request = (index) => ({
  format: 1,
  id: `request-${index}`,
  createdAt: 1,
  cause: 'CREATE',
  policy: { kind: 'ClusterPolicy', name: 'policy' },
  trigger: { apiVersion: 'v1', kind: 'Namespace', name: `team-${index}` },
  rules: ['rule'],
  event: { subresource: '', data: { clear: {} } },
});

async function messagesOf({ queue }) {
  const messages = [];
  for (let each = await queue.next('>'); each; each = await queue.next('>', each.sequence + 1)) messages.push(each);
  return messages;
}

describe('what a service cannot use', () => {
  test('another shard count is refused, and the requests stay', async () => {
    const store = await open(storeOf(16));
    await store.publish(request(0), 'live');
    await expect(open(storeOf(8))).rejects.toThrow(
      'the stream REEVE_UR holds "UpdateRequests, format 1, 16 shards", and this service needs "UpdateRequests, format 1, 8 shards"',
    );
    expect(await messagesOf(store)).toHaveLength(1);
  });

  test("admission takes the stream's shard count instead, so that it can go on storing work", async () => {
    const store = await open(storeOf(16));
    const admission = new RequestStore(bus, { shards: 5, streamMaxMib: 8, natsReplicas: 1, followsStream: true });
    const requests = [0, 1, 2, 3].map(request);
    for (const each of requests) await admission.publish(each, 'live');
    const subjects = (await messagesOf(store)).map(({ subject }) => subject);
    expect(subjects).toEqual(requests.map((each) => subjectOf(each, 'live', 16)));
  });

  test.each(['REEVE_UR', 'KV_reeve-results', 'KV_reeve-failures'])(
    '%s of a later format is refused and left as it is',
    async (name) => {
      await open(storeOf(16));
      const { streams } = bus.session().manager;
      const description = (await streams.info(name)).config.description.replace('format 1', 'format 2');
      await streams.update(name, { description });
      await expect(open(storeOf(16))).rejects.toThrow(/holds ".*format 2.*", and this service needs ".*format 1/);
      expect((await streams.info(name)).config.description).toBe(description);
    },
  );

  test('an entry of a later format is refused, and never taken for absent', async () => {
    const { results } = await open(storeOf(16));
    await results.put('later', { format: 2 });
    const refusal = 'the entry later in the bucket reeve-results has format 2, and this release reads format 1';
    await expect(results.get('later')).rejects.toThrow(refusal);

    const heard = [];
    const following = new AbortController();
    const follower = { onListing() {}, onEntry: (key) => heard.push(key), onListed: () => heard.push('listed') };
    const followed = results.follow(follower, following.signal);
    await until('two refusals', () => warnings.filter((warning) => warning === refusal).length >= 2);
    expect(heard).toEqual([]);
    await results.delete('later');
    await until('the listing', () => heard.includes('listed'));
    following.abort();
    await followed;
  });
});

describe('changing the shard count', () => {
  async function fillBacklog(shards) {
    const store = await open(storeOf(shards));
    const failure = { attempts: 16, parked: true, dueAt: 2_000, since: 1_000, message: 'forbidden' };
    for (const index of [0, 1]) await store.publish(request(index), index ? 'live' : 'bulk');
    for (const index of [2, 3, 4]) await store.postpone(request(index), failure);
    // A worker has been here, and has left a delivery unanswered.
    const shard = Number(subjectOf(request(1), 'live', shards).split('.')[2]);
    await store.consumer(shard, 'live').fetch(1, () => {}, lifetime.signal);
    return (await messagesOf(store)).map(({ text }) => text).sort();
  }

  test.each([
    [16, 3],
    [2, 64],
  ])('from %i to %i, broken off at any step and run again, moves each request once', async (from, to) => {
    let steps = 0;
    for (let finished = false; !finished; steps++) {
      await wipe();
      const bodies = await fillBacklog(from);
      operator.callsLeft = steps;
      finished = await reshard(operator, to).then(
        () => true,
        ({ message }) => message !== 'interrupted',
      );
      operator.callsLeft = Infinity;
      if (!finished) await reshard(operator, to);

      const store = await open(storeOf(to));
      const messages = await messagesOf(store);
      expect(messages.map(({ text }) => text).sort()).toEqual(bodies);
      for (const { subject, sequence, text } of messages) {
        const moved = parseRequest(text);
        expect(subject).toBe(subjectOf(moved, subject.split('.')[3], to));
        if (moved.failure)
          expect(await store.failures.get(failureKey(moved))).toMatchObject({ subject, sequence, attempts: 16 });
      }
    }
    expect(steps).toBeGreaterThan(20);
  });

  test('while it is unfinished, services and another count are refused, with the way out', async () => {
    await fillBacklog(16);
    operator.callsLeft = 6;
    await expect(reshard(operator, 3)).rejects.toThrow('interrupted');
    operator.callsLeft = Infinity;
    for (const shards of [16, 3]) await expect(open(storeOf(shards))).rejects.toThrow('unfinished: reeve reshard 3');
    await expect(reshard(operator, 4)).rejects.toThrow('first run reeve reshard 3');
  });

  test('a stream with no room for the copies is refused before anything changes', async () => {
    const store = await open(storeOf(16, 1));
    await store.publish({ ...request(0), rules: ['x'.repeat(1_000_000)] }, 'live');
    await expect(reshard(operator, 3)).rejects.toThrow('over 90% full');
    await open(storeOf(16));
  });
});
