import { expect, test } from 'vitest';
import { storedPolicy } from './policy.test-support.ts';
import { reviseLedger, RuleLedger } from './rule-ledger.ts';

const NOW = Date.parse('2030-01-01T00:00:10.400Z');
const generate = { synchronize: true };
const policy = storedPolicy('p', [{ generate }]);
const first = reviseLedger(undefined, [policy], NOW);

function covers(stored, creationTimestamp) {
  const ledger = new RuleLedger('reeve', 'ledger');
  ledger.sink.put({ metadata: { namespace: 'reeve', name: 'ledger' }, data: first.data });
  return ledger.covers(stored.compiled, stored.compiled.rules[0], creationTimestamp);
}

test('a new rule covers triggers from the next whole second, when it also takes effect', () => {
  expect(first.effectiveAt.get('kpol/p')).toBe(Date.parse('2030-01-01T00:00:11Z'));
  const stamps = ['2030-01-01T00:00:10Z', '2030-01-01T00:00:11Z', undefined];
  expect(stamps.map((stamp) => covers(policy, stamp))).toEqual([false, true, false]);
});

test('a rule whose output changed keeps its date', () => {
  const edited = storedPolicy('p', [{ generate: { ...generate, data: { data: { a: 'b' } } } }], { generation: 2 });
  expect(reviseLedger(first, [edited], NOW + 60_000).data).toEqual(first.data);
});

test.each([
  ['widened', storedPolicy('p', [{ generate, kinds: ['Pod', 'Service'] }])],
  ['renamed', storedPolicy('p', [{ generate, name: 'other' }])],
  ['in a re-created policy', storedPolicy('p', [{ generate }], { uid: 'again' })],
])('a rule that is %s backfills nothing', (_, changed) => {
  expect(covers(changed, '2030-01-01T00:00:30Z')).toBe(false);
  const revised = reviseLedger(first, [changed], NOW + 60_000);
  expect(JSON.parse(revised.data['rules.json']).rules).toMatchObject([{ since: '2030-01-01T00:01:11.000Z' }]);
});

test('an unreadable ledger is dated anew', () => {
  expect(reviseLedger({ data: { 'rules.json': '{' } }, [policy], NOW).data).toEqual(first.data);
});

test('rules that need no date have no entry', () => {
  const policies = [
    storedPolicy('one-off'),
    storedPolicy('existing', [{ generate: { ...generate, generateExisting: true } }]),
  ];
  expect(JSON.parse(reviseLedger(first, policies, NOW).data['rules.json']).rules).toEqual([]);
});

test('the order of policies causes no write', () => {
  const other = storedPolicy('other', [{ generate }]);
  expect(reviseLedger(first, [policy, other], NOW).data).toEqual(reviseLedger(first, [other, policy], NOW).data);
});
