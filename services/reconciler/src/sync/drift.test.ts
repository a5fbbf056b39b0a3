import { Mirror } from '@reeve/kube';
import { versionOfRead } from '@reeve/requests';
import { describe, expect, test } from 'vitest';
import { DriftCheck } from './drift.ts';
import { claimBy, configMapRef, keyOf, outputView, resultOf } from './pairs.test-support.ts';
import { viewOutput, viewTrigger } from './views.ts';

const POLICY = { rules: [{ name: 'rule', action: { type: 'generate', synchronize: true } }] };

/** A watch that has come as far as `resourceVersion`. */
function watched(resourceVersion, entries = {}) {
  const mirror = new Mirror({ project: () => undefined });
  for (const [key, value] of Object.entries(entries)) mirror.entries.set(key, value);
  mirror.reached(resourceVersion);
  return mirror;
}

function check(result, mirrors, { outputs = [], now = 0, policy = POLICY } = {}) {
  const cluster = { outputs: () => mirrors.outputs, triggers: () => mirrors.triggers, reads: () => mirrors.reads };
  return new DriftCheck(cluster, now).of({ key: keyOf('team'), result, outputs }, policy);
}

test.each([
  ['is as it was written', watched('20', { 'team/out': outputView([claimBy('team')]) }), []],
  ['was edited', watched('20', { 'team/out': outputView([claimBy('team')], '11') }), ['ConfigMap/team/out is at 11']],
  ['lost its annotation', watched('20', { 'team/out': outputView([], '11') }), ['ConfigMap/team/out is at 11']],
  ['was edited under another claim', watched('20', { 'team/out': outputView([claimBy('other')], '11') }), []],
  ['was deleted', watched('20'), ['ConfigMap/team/out went after 10']],
  ['has not reached the watch yet', watched('9'), []],
  ['is of a kind that has not been listed', undefined, []],
])('an output that %s', (_, outputs, differences) => {
  const result = resultOf('team', { outputs: [{ ...configMapRef('team', 'out'), resourceVersion: '10' }] });
  expect(check(result, { outputs }).differences).toEqual(differences);
});

test.each([
  ['is there', watched('20', { '/team': 't' }), []],
  ['is gone', watched('20'), ['trigger t went']],
  ['was re-created', watched('20', { '/team': 'another' }), ['trigger t went']],
  [
    'is being deleted',
    watched('20', { '/team': viewTrigger({ metadata: { uid: 't', deletionTimestamp: '2030-01-01T00:00:00Z' } }) }),
    ['trigger t went'],
  ],
  ['has not reached the watch yet', watched('4'), []],
])('a trigger that %s', (_, triggers, differences) => {
  expect(check(resultOf('team'), { triggers }).differences).toEqual(differences);
});

const at = (resourceVersion, labels = { copy: 'yes' }) => ({ resourceVersion, labels });

test.each([
  ['is unchanged', '7', watched('20', { 'shared/a': at('7') }), []],
  ['changed', '7', watched('20', { 'shared/a': at('8') }), ['ConfigMap/shared/a went from 7 to 8']],
  ['went', '7', watched('20'), ['ConfigMap/shared/a went from 7 to ']],
  ['came late', '', watched('20', { 'shared/a': at('8') }), ['ConfigMap/shared/a went from  to 8']],
  ['is still missing', '', watched('20'), []],
  ['is newer than the watch', '7', watched('6', { 'shared/a': at('3') }), []],
])('a source that %s', (_, version, reads, differences) => {
  const result = resultOf('team', { reads: [{ ...configMapRef('shared', 'a'), version }] });
  expect(check(result, { reads }).differences).toEqual(differences);
});

test.each([
  ['objects that it does not select', { 'shared/c': at('9', {}), 'shared-too/d': at('9') }, 0],
  ['a new member', { 'shared/c': at('9') }, 1],
  ['a changed member', { 'shared/b': at('9') }, 1],
  ['a member that lost its label', { 'shared/b': at('9', {}) }, 1],
])('a list, with %s', (_, changes, count) => {
  const selector = { matchLabels: { copy: 'yes' } };
  const result = resultOf('team', {
    reads: [{ ...configMapRef('shared'), selector, version: versionOfRead(['7', '8']) }],
  });
  const reads = watched('20', { 'shared/a': at('7'), 'shared/b': at('8'), ...changes });
  expect(check(result, { reads }).differences).toHaveLength(count);
});

test('a rule that the policy no longer has', () => {
  expect(check(resultOf('team'), {}, { policy: { rules: [] } }).differences).toEqual(['rule rule went']);
});

describe('an output that is not on record', () => {
  test('gives its worker 5 s to record it', () => {
    const outputs = [outputView([claimBy('team')])];
    expect(check(undefined, {}, { outputs, now: 4_999 })).toEqual({ differences: [], tooEarly: true });
    const differences = ['ConfigMap/team/out at 10 is not on record'];
    expect(check(undefined, {}, { outputs, now: 5_000 })).toEqual({ differences, tooEarly: false });
  });

  test.each([
    ['delete', 1],
    ['keep', 0],
  ])('whose rule is gone, with the fate %s', (fate, count) => {
    const outputs = [outputView([claimBy('team', { rule: 'gone', fate })])];
    expect(check(undefined, {}, { outputs, now: 5_000 }).differences).toHaveLength(count);
  });
});

test.each([
  ['status', { status: { used: 1 } }, '10'],
  ['content', { data: { a: 'edited' } }, '11'],
  ['labels', { metadata: { labels: { a: 'b' } } }, '11'],
  ['UID', { metadata: { uid: 'another' } }, '11'],
])("after a change of an output's %s, it counts as changed at the right version", (_, change, changedAt) => {
  const before = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'out', uid: 'u', resourceVersion: '10' } };
  const after = { ...before, ...change, metadata: { ...before.metadata, ...change.metadata, resourceVersion: '11' } };
  expect(viewOutput(after, viewOutput(before, undefined)).changedAt).toBe(changedAt);
});
