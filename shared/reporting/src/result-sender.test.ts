import { Lifetime, Metrics } from '@reeve/runtime';
import { expect, test } from 'vitest';
import { decodeBatch, matchFingerprintOf, reportShardOf, ResultSender } from './index.ts';

const rules = ['validate', 'mutate'].map((type) => ({ name: type, action: { type }, matcher: { fingerprint: type } }));
const [validates, mutates] = rules;
const policy = { ref: { kind: 'ClusterPolicy', name: 'p' }, uid: 'u', generation: 3, annotations: {}, rules };
const result = (rule, message = 'fine') => ({ policy, rule, status: 'pass', message });
const about = (uid, kind = 'Pod') => ({ subject: { apiVersion: 'v1', kind, namespace: 'shop', name: 'web', uid } });

function senderOf(enableReporting, publish) {
  const [parcels, metrics, lifetime] = [[], new Metrics('x'), new Lifetime()];
  const stream = { publish: publish ?? (async (parcel) => void parcels.push(parcel)) };
  const sender = new ResultSender(stream, { enableReporting }, { metrics, lifetime });
  const dropped = async () => (await metrics.registry.getSingleMetric('x_report_notices_total').get()).values[0].value;
  return { sender, parcels, dropped, stop: () => lifetime.end() };
}

test('results go to the shard of their resource, with each finding once in a batch', async () => {
  const { sender, parcels, stop } = senderOf(['validate']);
  for (let index = 0; index < 100; index++) sender.send(about(`uid-${index}`), [result(validates)], 'live');
  await stop();
  expect(parcels).toHaveLength(8);
  const from = { uid: 'u', generation: 3, matchFingerprint: matchFingerprintOf(policy, validates) };
  for (const { subject, text } of parcels) {
    expect(text.match(/fine/g)).toHaveLength(1);
    for (const notice of decodeBatch(text)) {
      expect(subject).toBe(`reeve.reports.${reportShardOf(notice.subject.uid)}.live`);
      expect(notice.findings).toMatchObject([{ policy: 'p', rule: 'validate', message: 'fine', from }]);
    }
  }
  expect(parcels.flatMap(({ text }) => decodeBatch(text))).toHaveLength(100);
});

test('nothing is sent for a type that is switched off, or about an Event', async () => {
  const { sender, parcels, stop } = senderOf(['validate']);
  sender.send(about('a'), [result(mutates)], 'live');
  sender.send(about('b', 'Event'), [result(validates)], 'live');
  await stop();
  expect(parcels).toEqual([]);
});

test('without NATS it keeps what fits, and counts the rest', async () => {
  const { sender, dropped, stop } = senderOf(['validate'], () => Promise.reject(new Error('NATS is not reachable')));
  for (let index = 0; index < 400; index++)
    sender.send(about(`uid-${index}`), [result(validates, `${index}`.padEnd(40_000))], 'live');
  // 8 MiB hold about 208 of them.
  expect(await dropped()).toBeGreaterThan(185);
  expect(await dropped()).toBeLessThan(205);
  await stop();
});

test('a batch of a later format is told from a broken one', () => {
  expect(() => decodeBatch('{"format":2}')).toThrow('has format 2');
  expect(() => decodeBatch('{"format":1}')).toThrow('findings');
});
