import { PolicyCache } from '@reeve/policies';
import { expect, test } from 'vitest';
import { feedWhileDefined } from './policy-watch.ts';

const definition = (name, uid = name) => ({ metadata: { name, uid } });
const CLASSIC = 'clusterpolicies.kyverno.io';
const POLICY = { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', metadata: { name: 'p', uid: 'p' }, spec: {} };

function start(...definitions) {
  const cache = new PolicyCache();
  const watches = [];
  const watch = ({ kind }, sink, { signal }) => watches.push({ kind, sink, signal });
  feedWhileDefined(cache.sources, watch, new AbortController().signal);
  const [{ sink: crds }] = watches;
  definitions.forEach((each) => crds.put(each));
  const running = () => watches.slice(1).filter(({ signal }) => !signal.aborted);
  return { cache, crds, running };
}

test('the cache waits for the kinds that have a CRD, and for no other', () => {
  const { cache, crds, running } = start(definition(CLASSIC));
  expect(running()).toEqual([]);
  crds.endList();
  expect(running().map(({ kind }) => kind)).toEqual(['ClusterPolicy']);
  expect(cache.synced).toBe(false);
  running()[0].sink.endList();
  expect(cache.synced).toBe(true);
});

test('a kind is watched from when its CRD arrives, and forgotten when that goes', () => {
  const { cache, crds, running } = start();
  crds.endList();
  crds.put(definition(CLASSIC));
  running()[0].sink.put(POLICY);
  expect([cache.synced, cache.all().length]).toEqual([true, 1]);
  crds.remove(definition(CLASSIC));
  expect([cache.synced, cache.all(), running()]).toEqual([true, [], []]);
});
