import { parseConfiguration } from '@reeve/configuration';
import { KubeError } from '@reeve/kube';
import { Lifetime, Metrics, readSettings } from '@reeve/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EventRecorder, eventSettings } from './index.ts';

const violation = {
  source: 'admission',
  reason: 'PolicyViolation',
  action: 'Resource Blocked',
  regarding: { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', name: 'labels', uid: 'u' },
  note: 'no',
};

function recorderWith({ flags = {}, data = {}, refuse = () => false } = {}) {
  const written = [];
  const create = async (event) => {
    if (refuse(event)) throw new KubeError(404, {});
    written.push(event);
  };
  const runtime = { log: { warn() {} }, metrics: new Metrics('t'), lifetime: new Lifetime() };
  onTestFinished(() => runtime.lifetime.end());
  const settings = readSettings(eventSettings, { eventsPerSecond: '1000', ...flags }, {});
  const configuration = { current: parseConfiguration(data) };
  const recorder = new EventRecorder({ kube: { create }, install: 'kyverno', configuration, settings }, runtime);
  const notes = (expected) => vi.waitFor(() => expect(written.map(({ note }) => note)).toEqual(expected));
  return { recorder, written, notes, counts: () => runtime.metrics.registry.getSingleMetricAsString('t_events_total') };
}

test('an Event about a cluster-scoped object goes to `default`, under a legal name and with a note that fits', async () => {
  const { recorder, written, notes } = recorderWith();
  recorder.record({ ...violation, regarding: { ...violation.regarding, name: ':Sys:a.' }, note: 'é'.repeat(600) });
  await notes([`${'é'.repeat(510)}...`]);
  expect(written[0]).toMatchObject({
    metadata: { namespace: 'default', name: expect.stringMatching(/^sys-a\.[0-9a-f]{16}$/) },
    type: 'Warning',
    reportingController: 'kyverno-admission',
  });
});

test('repeats of a waiting Event merge, and those past the limit are dropped and counted', async () => {
  const { recorder, notes, counts } = recorderWith({ flags: { maxQueuedEvents: '2' } });
  for (const note of ['a', 'a', 'b', 'c']) recorder.record({ ...violation, note });
  await notes(['a', 'b']);
  expect(await counts()).toContain('{outcome="dropped"} 1');
});

test('an Event that is refused holds up no other', async () => {
  const { recorder, notes, counts } = recorderWith({ refuse: ({ note }) => note === 'a' });
  for (const note of ['a', 'b']) recorder.record({ ...violation, note });
  await notes(['b']);
  expect(await counts()).toContain('{outcome="failed"} 1');
});

test.each([
  [{}, { generateSuccessEvents: 'true' }, false],
  [{ omitEvents: '' }, {}, false],
  [{ omitEvents: '' }, { generateSuccessEvents: 'true' }, true],
  [{ omitEvents: '' }, { generateSuccessEvents: 'true', successEventActions: 'Resource Mutated' }, false],
])('with the flags %j and the keys %j, a pass is told: %s', (flags, data, wanted) => {
  expect(recorderWith({ flags, data }).recorder.wants('PolicyApplied', 'Resource Passed')).toBe(wanted);
});
