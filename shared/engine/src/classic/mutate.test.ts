import jsonPatch from 'fast-json-patch';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cluster, inputOf, object, POD, policyOf } from '../../test/fixtures.ts';
import { compilePolicy, diffObjects, mutateObject } from '../index.ts';

function mutated(mutations, trigger = POD, lookups = cluster()) {
  const [base] = policyOf({ mutate: {} }).spec.rules;
  const rules = mutations.map((mutate, i) => ({ ...base, name: `rule-${i}`, mutate }));
  const { policy, problems } = compilePolicy(policyOf({}, { rules }));
  expect(problems).toBeUndefined();
  return mutateObject([{ policy, rules: policy.rules }], inputOf(trigger), { lookups, exceptions: [] });
}

const labelled = (labels) => ({ patchStrategicMerge: { metadata: { labels } } });
const statuses = ({ results }) => results.map(({ status }) => status);

test('each rule sees what the one before made, and one that fails changes nothing', () => {
  const result = mutated([
    labelled({ team: 'blue' }),
    labelled({ broken: 'yes', missing: '{{ request.object.spec.nothing }}' }),
    labelled({ owner: '{{ request.object.metadata.labels.team }}-team' }),
    labelled({ '+(app)': 'other' }),
  ]);
  expect(statuses(result)).toEqual(['pass', 'error', 'pass', 'skip']);
  expect(result.object.metadata.labels).toEqual({ app: 'web', tier: 'app', team: 'blue', owner: 'blue-team' });
});

test('a patch that writes what is there skips, and gives back the same object', () => {
  const result = mutated([{ patchesJson6902: '- {op: replace, path: /spec/priority, value: 3}' }]);
  expect(statuses(result)).toEqual(['skip']);
  expect(result.object).toBe(POD);
});

test('a loop sees the patches of the loops before it, but not its own', () => {
  const count = '{{ length(request.object.spec.containers) }}';
  const append = `- {op: add, path: /spec/containers/-, value: {name: "{{ element.name }}-of-${count}"}}`;
  const loop = { list: 'request.object.spec.containers', patchesJson6902: append };
  const result = mutated([{ foreach: [loop, { ...loop, list: 'request.object.spec.containers[-1:]' }] }]);
  expect(result.object.spec.containers.map(({ name }) => name)).toEqual([
    'main',
    'side',
    'main-of-2',
    'side-of-2',
    'side-of-2-of-4',
  ]);
});

test('nested loops remove from the back with order Descending', () => {
  const pod = object('Pod', 'team/a', { spec: { containers: [{ args: ['-v', 'x', '-v'] }, { args: ['-v'] }] } });
  const inner = {
    list: 'element.args',
    order: 'Descending',
    preconditions: { all: [{ key: '{{ element }}', operator: 'Equals', value: '-v' }] },
    patchesJson6902: '- {op: remove, path: "/spec/containers/{{ elementIndex0 }}/args/{{ elementIndex1 }}"}',
  };
  const result = mutated([{ foreach: [{ list: 'request.object.spec.containers', foreach: [inner] }] }], pod);
  expect(result.object.spec.containers).toEqual([{ args: ['x'] }, { args: [] }]);
});

test('loops stop at their limit', () => {
  const pod = object('Pod', 'team/a', { spec: { args: Array(400).fill('a') } });
  const list = 'request.object.spec.args';
  const never = { all: [{ key: 1, operator: 'Equals', value: 2 }] };
  const { results } = mutated(
    [{ foreach: [{ list, foreach: [{ list, preconditions: never, ...labelled({}) }] }] }],
    pod,
  );
  expect(results).toMatchObject([{ status: 'error', message: expect.stringContaining('at most 100000 elements') }]);
});

test('an anchor compares scalars as text', () => {
  const pod = object('Pod', 'team/a', { spec: { enabled: 'true' } });
  const { spec } = mutated([{ patchStrategicMerge: { spec: { '(enabled)': true, seen: 1 } } }], pod).object;
  expect(spec).toEqual({ enabled: 'true', seen: 1 });
});

test('a patch that only removes makes the parents that it names', () => {
  const { spec } = mutated([{ patchStrategicMerge: { spec: { overhead: { cpu: null } } } }]).object;
  expect(spec.overhead).toEqual({});
});

test('an item that is put in front is one operation', () => {
  const result = mutated([{ patchStrategicMerge: { spec: { containers: [{ name: 'first' }] } } }]);
  expect(diffObjects(POD, result.object)).toEqual([
    { op: 'add', path: '/spec/containers/0', value: { name: 'first' } },
  ]);
});

const key = fc.constantFrom('a', 'b', 'name', 'x/y', '~1', '', '0');
const record = (member) => fc.dictionary(key, member, { maxKeys: 4, noNullPrototype: true });
const { document } = fc.letrec((tie) => ({
  document: record(tie('value')),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, 0, 1, 'a'),
    fc.array(tie('value'), { maxLength: 4 }),
    tie('document'),
  ),
}));
const applied = (before, after) =>
  jsonPatch.applyPatch(structuredClone(before), diffObjects(before, after), true).newDocument;

test('the computed patch turns any object into any other', () => {
  fc.assert(
    fc.property(document, document, (before, after) => {
      expect(applied(before, after)).toEqual(after);
      expect(diffObjects(before, structuredClone(before))).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('the computed patch gives the mutated object, and the original stays as it was', () => {
  const container = fc.record(
    { name: fc.constantFrom('a', 'b', 'c'), extra: record(fc.constantFrom(null, 1, 'a')) },
    { noNullPrototype: true },
  );
  const containers = fc.uniqueArray(container, { minLength: 1, selector: ({ name }) => name });
  let changed = 0;
  fc.assert(
    fc.property(containers, containers, (had, given) => {
      const pod = object('Pod', 'team/a', { spec: { containers: had } });
      const copy = structuredClone(pod);
      const result = mutated([{ patchStrategicMerge: { spec: { containers: given } } }], pod);
      expect(applied(pod, result.object)).toEqual(result.object);
      expect(pod).toEqual(copy);
      if (result.object !== pod) changed++;
    }),
    { seed: 1, numRuns: 200 },
  );
  expect(changed).toBeGreaterThan(100);
});
