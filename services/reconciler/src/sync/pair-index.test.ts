import { expect, test } from 'vitest';
import { PairIndex } from './pair-index.ts';
import { claimBy, configMapRef, keyOf, namespaceRef, outputView, resultOf } from './pairs.test-support.ts';

const triggersOf = (pairs) => [...new Set([...pairs].map(({ trigger }) => trigger.name))];
const record = (index, trigger, fields?) => index.setResult(keyOf(trigger, fields?.policy), resultOf(trigger, fields));

test('the readers of an object are those that named it, or listed its namespace or the cluster', () => {
  const index = new PairIndex(100);
  const reads = {
    named: configMapRef('shared', 'source'),
    namespace: configMapRef('shared'),
    cluster: configMapRef(undefined),
    'another-name': configMapRef('shared', 'other'),
    'another-namespace': configMapRef('other'),
    'another-kind': { ...configMapRef('shared', 'source'), kind: 'Secret' },
  };
  for (const [trigger, read] of Object.entries(reads)) record(index, trigger, { reads: [read] });
  expect(triggersOf(index.readersOf(configMapRef('shared', 'source')))).toEqual(['named', 'namespace', 'cluster']);
});

test('a new result replaces what the last one read, and leaves other readers alone', () => {
  const index = new PairIndex(100);
  const [first, second] = [configMapRef('shared', 'first'), configMapRef('shared', 'second')];
  record(index, 'a', { reads: [first] });
  record(index, 'b', { reads: [first] });
  record(index, 'a', { reads: [second] });
  expect([first, second].map((read) => triggersOf(index.readersOf(read)))).toEqual([['b'], ['a']]);
});

test('a trigger is found under each of its policies', () => {
  const index = new PairIndex(100);
  record(index, 'a');
  record(index, 'a', { policy: 'q' });
  record(index, 'b');
  expect(index.ofTrigger(namespaceRef('a')).map(({ key }) => key)).toEqual([keyOf('a'), keyOf('a', 'q')]);
  expect(triggersOf(index.ofPolicy('kpol/p'))).toEqual(['a', 'b']);
});

test('an output that changes hands tells the pairs that gain it and those that lose it', () => {
  const index = new PairIndex(100);
  const [before, after] = [outputView([claimBy('a'), claimBy('b')]), outputView([claimBy('b'), claimBy('c')], '11')];
  index.replaceOutput(before, undefined);
  expect(triggersOf(index.replaceOutput(after, before)).sort()).toEqual(['a', 'b', 'c']);
  expect(triggersOf(index.all())).toEqual(['b', 'c']);
  expect(index.get(keyOf('b')).outputs).toEqual([after]);
});

test('a pair lasts while it has a result or an output, and then leaves nothing behind', () => {
  const index = new PairIndex(100);
  const [output, read] = [outputView([claimBy('a')]), configMapRef('shared', 'source')];
  record(index, 'a', { reads: [read] });
  index.replaceOutput(output, undefined);
  index.setResult(keyOf('a'), undefined);
  expect(index.policies()).toEqual(['kpol/p']);
  index.replaceOutput(undefined, output);
  expect([[...index.all()], index.policies(), index.readersOf(read)]).toEqual([[], [], []]);
});

test("past a policy's cap only the kinds of its reads are kept, until there is room again", () => {
  const index = new PairIndex(3);
  const reads = (trigger) => ['x', 'y'].map((name) => configMapRef(trigger, name));
  for (const trigger of ['a', 'b']) record(index, trigger, { reads: reads(trigger) });
  record(index, 'c', { reads: reads('c'), policy: 'q' });
  const readers = () => ({
    exact: ['a', 'b', 'c'].flatMap((trigger) => triggersOf(index.readersOf(reads(trigger)[0]))),
    coarse: triggersOf(index.coarseReadersOf(configMapRef(undefined))),
  });
  expect(readers()).toEqual({ exact: ['a', 'c'], coarse: ['b'] });
  expect(index.get(keyOf('b')).result.rules[0].reads).toHaveLength(1);

  index.setResult(keyOf('a'), undefined);
  record(index, 'b', { reads: reads('b') });
  expect(readers()).toEqual({ exact: ['b', 'c'], coarse: [] });
});
