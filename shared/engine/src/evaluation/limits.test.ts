import { expect, test } from 'vitest';
import { cluster, inputOf, object, POD, render, ruleOf } from '../../test/fixtures.ts';
import { verdictOf } from '../../test/validation.ts';

const LARGE = object('Pod', 'team/large', { spec: { text: 'a'.repeat(4_000_000), args: Array(200).fill('a') } });
const args = 'request.object.spec.args';
const TOO_LONG = `join(request.object.spec.text, ${args})`;
const equal = (key, value) => [{ key: `{{ ${key} }}`, operator: 'Equals', value }];
const failure = (text) => ({ status: 'error', message: expect.stringContaining(text) });
const fitting = { list: '[request.object]', pattern: { kind: 'Pod' } };

test.each([
  ['the preconditions of a loop', { list: args, preconditions: equal(TOO_LONG, ''), deny: {} }],
  ['the list of a loop', { list: TOO_LONG, deny: {} }],
])('an object does not get past a rule by exceeding a limit in %s', (_, loop) => {
  expect(verdictOf({ foreach: [fitting, loop] }, LARGE)).toEqual(failure('beyond the limit'));
});

test('no default stands in for a limit', () => {
  const defaulted = (jmesPath) => {
    const context = [
      { name: 'text', variable: { jmesPath: 'request.object.spec.text' } },
      { name: 'it', variable: { jmesPath, default: 'none' } },
    ];
    return render('{{ it }}', { context, trigger: LARGE });
  };
  expect(defaulted('request.absent')).toBe('none');
  expect(defaulted(TOO_LONG).error).toContain('beyond the limit');
  expect(defaulted('length(text)').error).toContain('context size limit exceeded');
});

test('the expressions of a loop share one budget', () => {
  const searching = (list) =>
    verdictOf(
      { foreach: [{ list, deny: { conditions: equal("contains(request.object.spec.text, 'b')", true) } }] },
      LARGE,
    );
  expect(searching(`${args}[:10]`).status).toBe('pass');
  expect(searching(args)).toEqual(failure('50000000 steps together'));
});

const doubling = { list: '`[1]`', patchStrategicMerge: { a: '{{ request.object }}', b: '{{ request.object }}' } };

test.each([
  [
    'copies',
    { patchesJson6902: [...Array(40).keys()].map((i) => `- {op: copy, from: /spec, path: /spec/c${i}}`).join('\n') },
  ],
  ['loops', { foreach: Array(40).fill(doubling) }],
])('a patch whose %s keep doubling the object is stopped', (_, mutate) => {
  const pod = { ...POD, spec: { text: 'a'.repeat(100_000) } };
  expect(ruleOf({ mutate }).action.evaluate(inputOf(pod), cluster())).toEqual(failure('at most 8388608 characters'));
});
