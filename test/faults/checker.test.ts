import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { check } from './checker.ts';

const op = (verb, sort, name, value, from, rest?) => ({
  ...{ verb, sort, name, value, from, to: from + 10, outcome: 'stored', warned: false, uid: `${name}-uid` },
  ...rest,
});
const object = (name, data, labels = {}) => ({ name, uid: `${name}-uid`, data, labels });
const report = (name, result) => ({
  uid: `${name}-uid`,
  results: ['audit', 'audit-cel'].map((policy) => ({ policy, result })),
});
const deletion = (name, at) => ({ at, by: 'worker-0', verb: 'delete', name, status: 200 });
const creation = (name, at) => ({ at, by: 'worker-0', verb: 'create', name, status: 201 });

/** A run in which every promise was kept. `s` lost its label for a while, and its output with it. */
function goodRun() {
  const history = {
    operations: [
      op('create', 'sync', 's', 'good-1', 100),
      op('unlabel', 'sync', 's', 'good-3', 200),
      op('relabel', 'sync', 's', 'good-4', 300),
      op('create', 'once', 'o', 'good-5', 400),
      op('create', 'once', 'o', 'good-6', 500, { outcome: 'refused' }),
      op('update', 'once', 'o', 'bad-7', 550, { outcome: 'refused' }),
      op('create', 'once-cel', 'c', 'good-8', 600),
      op('create', 'patch', 'p', 'good-9', 700),
      op('delete', 'patch', 'p', 'good-10', 750),
      op('create', 'doomed', 'd', 'good-11', 800),
      op('create', 'keeper', 'k', 'good-12', 900),
    ],
    reeveWrites: [creation('s-out', 120), deletion('s-out', 220), creation('s-out', 320), deletion('d', 6_000)],
    admissionOutages: [],
    crashes: [],
  };
  const present = {
    configMaps: [
      object('s', { value: 'good-4' }, { trigger: 'sync' }),
      object('s-out', { value: 'good-4', setting: 'a', edition: 'edition-1' }),
      object('o', { value: 'good-5' }, { trigger: 'once' }),
      object('mark-good-5', { value: 'good-5' }),
      object('c', { value: 'good-8' }, { trigger: 'once-cel' }),
      object('mark-good-8', { value: 'good-8' }),
      object('target-0', { 'good-9': 'seen' }),
      object('k', { value: 'good-12' }),
    ],
    reports: [report('s', 'pass'), report('o', 'fail'), report('c', 'pass')],
    inputs: { setting: 'a', source: 'b', editions: { sync: 'edition-1' } },
    backlog: 0,
    unconfirmed: [],
  };
  const remove = (name) => (present.configMaps = present.configMaps.filter((each) => each.name !== name));
  return { history, present, remove };
}

const inOutboxDuring =
  (outage) =>
  ({ history }) => {
    history.operations.find(({ name }) => name === 'c').warned = true;
    history.admissionOutages.push({ from: 2_000, to: 3_000, ...outage });
  };

function verdictAfter(change) {
  const run = goodRun();
  change(run);
  return check(run.history, run.present);
}

test('a run that kept every promise passes', () => {
  expect(verdictAfter(() => {})).toEqual({ violations: [], losses: {} });
});

test.for([
  ['s-out should hold .* is missing', ({ remove }) => remove('s-out')],
  ['s-out should hold .*"z"', ({ present }) => (present.inputs.setting = 'z')],
  ['s-out should hold .*edition-2', ({ present }) => (present.inputs.editions.sync = 'edition-2')],
  ['gone-out is not wanted', ({ present }) => present.configMaps.push(object('gone-out', {}))],
  ['o with good-5 was admitted, and had no effect', ({ remove }) => remove('mark-good-5')],
  ['c with good-8 was admitted, and had no effect', ({ remove }) => remove('mark-good-8')],
  ['p with good-9 was admitted, and had no effect', ({ remove }) => remove('target-0')],
  ['good-6 had an effect', ({ present }) => present.configMaps.push(object('mark-good-6', { value: 'good-6' }))],
  ['worker-0 deleted s-out', ({ history }) => history.reeveWrites.push(deletion('s-out', 7_000))],
  ['worker-0 deleted mark-good-5', ({ history }) => history.reeveWrites.push(deletion('mark-good-5', 7_000))],
  ['worker-0 deleted k', ({ history }) => history.reeveWrites.push(deletion('k', 7_000))],
  ['worker-0 deleted d', ({ history }) => (history.reeveWrites.at(-1).at = 2_000)],
  ['delete of d without a precondition', ({ history }) => (history.reeveWrites.at(-1).blind = true)],
  ['created s-out for a trigger that had not', ({ history }) => history.reeveWrites.unshift(creation('s-out', 50))],
  ['d outlived its TTL', ({ present }) => present.configMaps.push(object('d', { value: 'good-11' }))],
  ['k holds undefined', ({ remove }) => remove('k')],
  ['violating value bad-2', ({ history }) => history.operations.unshift(op('update', 'sync', 's', 'bad-2', 0))],
  ['the report of o has', ({ present }) => (present.reports[1] = report('o', 'pass'))],
  ['the report of c has \\[\\]', ({ present }) => present.reports.pop()],
  ['the report p-uid has no resource', ({ present }) => present.reports.push(report('p', 'fail'))],
  ['the stream still holds 2', ({ present }) => (present.backlog = 2)],
  ['the stream does not exist', ({ present }) => (present.backlog = undefined)],
  ['reports ended by itself', ({ history }) => history.crashes.push('reports')],
])('it finds that %s', ([message, change]) => {
  expect(verdictAfter(change).violations).toEqual([expect.stringMatching(message)]);
});

test.for([
  [
    'no admission replica answered',
    'mark-good-8',
    ({ history }) => history.admissionOutages.push({ from: 0, to: 605 }),
  ],
  ['deleted before it was confirmed', 'target-0', ({ present }) => present.unconfirmed.push('p-uid')],
  ['the outbox was killed', 'mark-good-8', inOutboxDuring({ killed: true })],
  ['storage was destroyed', 'mark-good-5', ({ history }) => (history.wipedAt = 450)],
])('it counts a loss where %s', ([cause, lost, change]) => {
  const { violations, losses } = verdictAfter((run) => [run.remove(lost), change(run)]);
  expect(violations).toEqual([]);
  expect(Object.entries(losses)).toEqual([[expect.stringContaining(cause), 1]]);
});

test.for([
  ['an outage, under Fail', 'mark-good-5', ({ history }) => history.admissionOutages.push({ from: 0, to: 605 })],
  ['an outage at another time', 'mark-good-8', ({ history }) => history.admissionOutages.push({ from: 0, to: 500 })],
  [
    'an unconfirmed request of a trigger that stayed',
    'mark-good-5',
    ({ present }) => present.unconfirmed.push('o-uid'),
  ],
  ['another unconfirmed request of the same name', 'target-0', ({ present }) => present.unconfirmed.push('p-other')],
  ['a pause, for work in the outbox', 'mark-good-8', inOutboxDuring({ killed: false })],
  ['an earlier wipe', 'mark-good-5', ({ history }) => (history.wipedAt = 300)],
])('no loss is excused by %s', ([, lost, change]) => {
  expect(verdictAfter((run) => [run.remove(lost), change(run)]).violations).toHaveLength(1);
});

test("the checker and what feeds it import nothing of Reeve's", () => {
  for (const file of ['checker', 'evidence', 'observe', 'user-client'])
    expect(readFileSync(new URL(`${file}.ts`, import.meta.url), 'utf8')).not.toMatch(/from '(@reeve|\.\.\/)/);
});
