import { requestKey } from '@reeve/requests';
import { expect, test } from 'vitest';
import { activityOf, countMoves } from '../figures.ts';
import { FailureList } from './failure-list.ts';
import { Journal, LIMITS } from './journal.ts';
import { namesOf } from './names.ts';
import { rowsOf } from './rows.ts';

const NOW = 1_800_000_000_000;
const policy = { kind: 'ClusterPolicy', name: 'copy.all' };
const trigger = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
const key = requestKey({ policy, trigger });
const time = new Date(NOW).toISOString();
const transition = (state, fields) => ({
  id: 'a',
  at: time,
  state,
  policy,
  trigger,
  cause: 'sync',
  worker: 'w',
  ...fields,
});
const entry = { state: 'parked', policy, trigger, error: 'no', attempts: 16, since: time, nextAttempt: time };

function stateOf({ heard, stored, failing, listedAt = NOW + 5_000, alive = true, abridged = false }) {
  const journal = new Journal();
  if (heard) journal.record(transition(heard), NOW, false);
  const failures = new FailureList();
  if (failing) failures.onEntry(`${key}.state`, entry);
  const listing = {
    at: listedAt,
    abridged,
    requests: new Map(stored ? [[key, { names: namesOf(key), messages: { live: 1 } }]] : []),
  };
  return rowsOf({ listing, failing: failures.failing, histories: journal.histories, isAlive: () => alive })[0]?.state;
}

test.each([
  ['only stored', { stored: true }, 'Pending.waiting'],
  ['failing since before the console started', { stored: true, failing: true }, 'Failed.parked'],
  ['being retried', { stored: true, failing: true, heard: 'Processing' }, 'Processing'],
  ['taken before the stream was listed again', { heard: 'Processing', listedAt: NOW - 1 }, 'Processing'],
  ['in the hands of a worker that died', { stored: true, heard: 'Processing', alive: false }, 'Pending.waiting'],
  ['completed, in a listing from before', { stored: true, heard: 'Completed', listedAt: NOW - 1 }, 'Completed'],
  ['completed, and stored again since', { stored: true, heard: 'Completed' }, 'Pending.waiting'],
  [
    'completed, while another of its events fails',
    { stored: true, failing: true, heard: 'Completed' },
    'Failed.parked',
  ],
  ['running, on a lane that is not listed', { heard: 'Processing', abridged: true }, 'Processing'],
  ['dropped by an operator', { heard: 'Failed.parked' }, undefined],
])('a request that is %s', (_, situation, expected) => {
  expect(stateOf(situation)).toBe(expected);
});

test('a parked failure shows before one with more attempts', () => {
  const failures = new FailureList();
  failures.onEntry(`${key}.a`, { ...entry, state: 'backoff', attempts: 5 });
  failures.onEntry(`${key}.b`, { ...entry, attempts: 1 });
  const listing = { at: NOW, requests: new Map(), abridged: false };
  const rows = rowsOf({ listing, failing: failures.failing, histories: new Map(), isAlive: () => true });
  expect(rows).toMatchObject([{ state: 'Failed.parked', trouble: { attempts: 1 } }]);
});

test('a request fails until the last of its entries goes', () => {
  const failures = new FailureList();
  for (const id of ['a', 'b']) failures.onEntry(`${key}.${id}`, entry);
  failures.onEntry(`${key}.a`, undefined);
  expect([...failures.failing.keys()]).toEqual([key]);
  failures.onEntry(`${key}.b`, undefined);
  expect(failures.failing.size).toBe(0);
});

test.each([
  [trigger, 'shop'],
  [{ ...trigger, name: ':'.repeat(253) }, 'shop'],
  [{ apiVersion: 'v1', kind: 'Namespace', name: 'shop' }, 'shop'],
  [{ apiVersion: 'example.com/v1', kind: 'Namespace', name: 'shop' }, ''],
  [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', name: 'shop/x' }, ''],
])('the scope of $kind in $apiVersion comes from its key', (each, scope) => {
  expect(namesOf(requestKey({ policy, trigger: each }))).toMatchObject({ scope, policy });
});

test('moves are between main states, and a failure that is announced again is one step', () => {
  const journal = new Journal();
  const failed = transition('Failed.backoff', { attempts: 1, error: 'no' });
  const life = ['Pending.confirming', 'Pending.queued', 'Processing', failed, failed, 'Pending.queued', 'Processing'];
  for (const step of [...life, transition('Completed', { ageMs: 40 })]) {
    journal.record(typeof step === 'string' ? transition(step) : step, NOW, false);
  }
  expect(journal.histories.get(key).steps).toHaveLength(7);
  expect(countMoves(journal.moves)).toEqual({
    'new>Pending': 1,
    'Pending>Processing': 2,
    'Processing>Failed': 1,
    'Failed>Pending': 1,
    'Processing>Completed': 1,
  });
  const { completed, failed: failures, latency } = activityOf(journal.moves, NOW + 10_000);
  expect([completed.slice(-2), failures.slice(-2), latency]).toEqual([[1, 0], [1, 0], { median: 40, p95: 40 }]);
});

test('the journal forgets the oldest past its limits', () => {
  const journal = new Journal({ ...LIMITS, requests: 3 });
  for (let index = 0; index <= 3; index++) {
    journal.record(
      transition('Completed', { trigger: { ...trigger, name: index ? `web-${index}` : 'web' } }),
      NOW,
      false,
    );
  }
  journal.trim(NOW);
  expect([journal.histories.size, journal.histories.has(key)]).toEqual([3, false]);
  journal.trim(NOW + LIMITS.ageMs);
  expect([journal.histories.size, journal.moves.length]).toEqual([0, 0]);
});
