import { ADAPTERS } from '@reeve/adapters';
import { ConstraintIndex } from '@reeve/constraints';
import { expect, onTestFinished, test, vi } from 'vitest';
import { KindFeed } from './kind-feed.ts';

const KIND = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };

const policy = (name, generation, policyTypes) => ({
  ...KIND,
  metadata: { namespace: 'shop', name, uid: name, generation, resourceVersion: String(generation) },
  spec: { policyTypes },
});

function fed(profile?) {
  const index = new ConstraintIndex();
  const news = [];
  const hear = ({ type, constraint, listed }) => news.push(`${type} ${constraint.uid}${listed ? ' (listed)' : ''}`);
  index.subscribe(hear, new AbortController().signal);
  const reading = { resource: { ...KIND, plural: 'networkpolicies' }, adapter: ADAPTERS[0], profile };
  const onParseError = ({ name }) => news.push(`unreadable ${name}`);
  const feed = new KindFeed(reading, { index, onParseError, onListed() {} });
  const list = (...objects) => {
    feed.beginList();
    for (const object of objects) feed.put(object);
    feed.endList();
  };
  return { feed, list, index, heard: () => news.splice(0) };
}

test('a later list tells only what changed meanwhile, as changes', () => {
  const { list, heard } = fed();
  list(policy('a', 1, ['Ingress', 'Egress']), policy('b', 1), policy('c', 1));
  expect(heard()).toHaveLength(4);
  list(policy('a', 2, ['Egress']), policy('b', 1));
  expect(heard()).toEqual(['upsert a/egress', 'delete a/ingress', 'delete c/ingress']);
});

test('an object that cannot be read is counted once, and loses its records but no others', () => {
  const { list, heard, index } = fed();
  list(policy('a', 1), policy('b', 1));
  expect(heard()).toEqual(['upsert a/ingress (listed)', 'upsert b/ingress (listed)']);
  for (let times = 0; times < 2; times++) list(policy('a', 2, 'garbled'), policy('b', 1));
  expect([heard(), index.size]).toEqual([['unreadable a', 'delete a/ingress'], 1]);
});

test("a profile's debounce takes the last of an object's changes, and none after its deletion", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { feed, list, heard } = fed({ debounceSeconds: 5 });
  list(policy('a', 1), policy('b', 1));
  heard();
  for (const object of [policy('a', 2), policy('a', 3, ['Egress']), policy('b', 2)]) feed.put(object);
  feed.remove(policy('b', 2));
  vi.advanceTimersByTime(4_999);
  expect(heard()).toEqual(['delete b/ingress']);
  vi.advanceTimersByTime(1);
  expect(heard()).toEqual(['upsert a/egress', 'delete a/ingress']);
});
