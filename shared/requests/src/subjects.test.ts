import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failureKey } from './failure-entry.ts';
import { partiesOfKey } from './inspection/summary.ts';
import { requestOf, TRIGGER } from './request.test-support.ts';
import { policyToken, requestKey, shardOf, splitSubject, subjectFilter, subjectOf, triggerToken } from './subjects.ts';

test.each([
  ['kpol/quota.Namespace/team', 16, 1],
  ['kpol/quota.Namespace/team', 256, 225],
  ['kpol/quota.Namespace/other', 16, 9],
  ['kpol/team/copy.Secret/team/pull', 7, 0],
])('%s is, of %i shards, in shard %i for ever', (key, shards, shard) => {
  expect(shardOf(key, shards)).toBe(shard);
});

test('a subject can be read by a person, and split again', () => {
  const subject = subjectOf(requestOf({ cause: 'CREATE' }), 'live', 16);
  expect(subject).toBe('reeve.ur.1.live.kpol/quota.Namespace/team.CREATE');
  const key = 'kpol/quota.Namespace/team';
  expect(splitSubject(subject)).toEqual({ shard: '1', lane: 'live', policy: 'kpol/quota', key, cause: 'CREATE' });
});

test.each([
  [{ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'a', name: 'web.v2' }, 'Deployment_apps/a/web_v2'],
  [{ apiVersion: 'v1', kind: 'Role', name: 'system:*_>' }, 'Role/system=3a=2a=5f=3e'],
  [{ apiVersion: 'v1', kind: 'Role', name: 'é 😀' }, 'Role/=c3=a9=20=f0=9f=98=80'],
])('%j is the token %s', (trigger, token) => {
  expect(triggerToken(trigger)).toBe(token);
});

test.each([
  [{ kind: 'Policy', namespace: 'team', name: 'p' }, 'kpol/team/p'],
  [{ kind: 'GeneratingPolicy', name: 'p' }, 'gpol/p'],
  [{ kind: 'NamespacedGeneratingPolicy', namespace: 'team', name: 'p' }, 'ngpol/team/p'],
  [{ kind: 'MutatingPolicy', name: 'p' }, 'mpol/p'],
  [{ kind: 'NamespacedMutatingPolicy', namespace: 'team', name: 'p' }, 'nmpol/team/p'],
])('%j has the key %s, which names it again', (policy, key) => {
  expect(policyToken(policy)).toBe(key);
  expect(partiesOfKey(`${key}.Namespace/team`).policy).toEqual(policy);
});

test('a re-created trigger, in any version, has the same key', () => {
  const first = requestOf({ trigger: { ...TRIGGER, apiVersion: 'example.com/v1' } });
  const second = requestOf({ trigger: { ...TRIGGER, apiVersion: 'example.com/v2', uid: 'another' } });
  expect(requestKey(first)).toBe(requestKey(second));
});

test('a filter leaves open what it is not given', () => {
  expect(subjectFilter({ shard: 0, lane: 'retry' })).toBe('reeve.ur.0.retry.>');
  expect(subjectFilter({ policy: 'kpol/a' })).toBe('reeve.ur.*.*.kpol/a.>');
});

test('state requests share one key in the failure bucket, and each event has its own', () => {
  expect(failureKey(requestOf())).toBe('kpol/quota.Namespace/team.state');
  expect(failureKey(requestOf({ event: {} }))).toBe('kpol/quota.Namespace/team.r');
});

/** Few and awkward characters, so that names which an escape could confuse do come up. */
const unit = fc.constantFrom('a', '.', '_', ':', '*', '>', '/', '=', '5f', '2e', ' ', '\n', 'é', '😀');
const short = fc.string({ unit, minLength: 1, maxLength: 3 });
const name = fc.oneof(
  short,
  fc.tuple(fc.constantFrom('a', ':', '😀'), short).map(([filler, end]) => end.padStart(253, filler).toWellFormed()),
  fc.string({ unit: 'binary', minLength: 1, maxLength: 253 }),
);
const places = fc.sample(fc.record({ namespace: fc.option(short, { nil: undefined }), name }), {
  seed: 1,
  numRuns: 5_000,
});

test.each([
  ['policy', (place) => policyToken(place)],
  ['trigger', (place) => triggerToken({ apiVersion: 'v1', kind: 'Role', ...place })],
])('every %s has a token of its own, legal in a subject and in a bucket key', (_, tokenOf) => {
  const tokens = places.map(tokenOf);
  expect(tokens.filter((token) => !/^[-/=\w]{1,400}$/.test(token))).toEqual([]);
  expect(new Set(tokens).size).toBe(
    new Set(places.map(({ namespace, name }) => JSON.stringify([namespace, name]))).size,
  );
});
