import { describe, expect, test } from 'vitest';
import * as cel from './index.ts';

const environment = cel.kyvernoEnvironment.extend({
  variables: { object: 'dyn', variables: cel.objectType('variables', { size: 'int' }) },
  functions: [cel.hostFn('store.Get(string): dyn', (host: (key: string) => cel.Value, key: string) => host(key))],
  structs: cel.mutationStructs,
});
const run = (source, object = null, host?) => cel.toJson(environment.compile(source).evaluate({ object }, host));

describe('JSON', () => {
  test('whole numbers are ints, and whole doubles stay doubles', () => {
    expect(run('[object.a / 2, object.b * 2.0 / 2.0, type(object.b * 2.0) == double]', { a: 7, b: 1.5 })).toEqual([
      3,
      1.5,
      true,
    ]);
  });

  test('inherited names are ordinary keys', () => {
    const object = JSON.parse('{"__proto__": 1}');
    expect(run("[object.__proto__, has(object.constructor), 'toString' in object]", object)).toEqual([1, false, false]);
    expect(JSON.stringify(run("{'__proto__': {'a': 1}}"))).toBe('{"__proto__":{"a":1}}');
  });

  test('mutation literals give plain objects', () => {
    expect(run('Object{spec: Object.spec{?a: object.?a, ?b: object.?b}}', { a: 1 })).toEqual({ spec: { a: 1 } });
    expect(run("JSONPatch{op: 'remove', path: jsonpatch.escapeKey('a/~')}")).toEqual({ op: 'remove', path: 'a~1~0' });
  });
});

test.each([
  ['object.a +\n  nothing', "2:3: undeclared reference to 'nothing'"],
  ['object.shout()', "1:7: undeclared reference to 'shout'"],
  ["'a'.startsWith()", "1:4: found no matching overload for 'startsWith' applied to 'string.()'"],
  ['variables.other', "1:10: undefined field 'other'"],
  ['variables.size + 1', '1:16: must evaluate to bool, not int'],
  ["object.matches('(')", '1:7: error parsing regexp'],
  ["duration('1 day')", '1:1: invalid duration argument'],
  ["JSONPatch{po: 'add'}", "undefined field 'po'"],
  ['[1, 2', "1:6: Syntax error: expected ']'"],
  ['('.repeat(5000), '250 levels of nesting'],
  [`object${'.a'.repeat(5000)}`, '250 levels of nesting'],
  [' '.repeat(100_001), 'limit of 100000 characters'],
])('refuses to compile case %#', (source, message) => {
  expect(() => environment.compile(source, { expect: 'bool' })).toThrow(message);
});

test('a run-time error has the message of cel-go, and a position', () => {
  const error = { message: 'no such key: b', position: { line: 1, column: 9 } };
  expect(() => run('object.a.b', { a: {} })).toThrow(expect.objectContaining(error));
  expect(() => run('object + 1', 'a')).toThrow(/^no such overload$/);
});

test.each(["store.Get('a') || true", "store.Get('a') && false", "[1, 2].exists(n, n == 2 || store.Get('a'))"])(
  "%s absorbs CEL's errors, and no others",
  (source) => {
    const throwing = (error) => () => {
      throw error;
    };
    expect(run(source, null, throwing(new cel.CelError('absent')))).toBeTypeOf('boolean');
    expect(() => run(source, null, throwing(new Error('waiting')))).toThrow('waiting');
  },
);

test('a lazy variable is computed once, and only if it is read', () => {
  let loads = 0;
  const variables = new cel.LazyFields('variables', () => ++loads);
  expect(environment.compile('true || variables.size > 0').evaluate({ variables })).toBe(true);
  expect(loads).toBe(0);
  expect(environment.compile('variables.size + variables.size').evaluate({ variables })).toBe(2);
});

test('reports the paths that an expression reads', () => {
  const { reads } = environment.compile(
    "has(object.a.b) && object.?c['d'].hasValue() && object.e.all(object, object.f)",
  );
  expect(reads.map((path) => path.join('.'))).toEqual(['object.a.b', 'object.c.d', 'object.e']);
});

test('the authorizer asks its host', () => {
  const asked = [];
  const authorizer = cel.createAuthorizer((check) => ({ allowed: asked.push(check) > 0 }));
  const program = environment
    .extend({ variables: { authorizer: 'kubernetes.authorization.Authorizer' } })
    .compile("authorizer.group('apps').resource('deployments').namespace('shop').check('get').allowed()");
  expect(program.evaluate({ authorizer })).toBe(true);
  expect(asked).toEqual([{ group: 'apps', resource: 'deployments', namespace: 'shop', verb: 'get' }]);
});

const LONG_TEXT = `object.map(n, '${'a'.repeat(100)}').join()`;

test.each([
  ['loops', 'object.all(a, object.all(b, object.all(c, true))) || true'],
  ['a string that doubles', `['ab']${'.map(s, s + s)'.repeat(60)}`],
  ['a list that doubles', `[object]${'.map(l, l + l)'.repeat(60)}`],
  ['comparing shared lists', `[1]${'.map(l, [l, l])'.repeat(60)}.all(l, l == l)`],
  ['writing out shared lists', `[1]${'.map(l, [l, l])'.repeat(60)}`],
  ['a range', 'lists.range(9000000000)'],
  ['a replacement', "cel.bind(s, object.map(n, 'a'.replace('', 'bbbbbbbbbb')).join(), s.replace('', s))"],
  ['calls that fail', `cel.bind(s, ${LONG_TEXT}, object.exists(n, int(s) > 0)) || true`],
  ['a search that starts over', `cel.bind(s, ${LONG_TEXT}, (s + s).lastIndexOf(s + 'b'))`],
  ['scanning a URL', `cel.bind(u, url('https://' + ${LONG_TEXT}), object.all(n, u.getPort() == ''))`],
  [
    'a regular expression',
    "object.map(n, 'aaaaaaaaaa').join().matches('(a|b){1000}c{1000}d{1000}e{1000}f{1000}g{1000}h{1000}')",
  ],
])('stops %s at the cost limit', (_, source) => {
  const numbers = Array.from({ length: 1000 }, (_, index) => index);
  expect(() => run(source, numbers)).toThrow('operation cancelled: actual cost limit exceeded');
});

test('evaluations that each keep to the cost limit stop at their total', () => {
  const program = environment.compile("store.Get('a')");
  const costly = () => (cel.charge(900_000), true);
  const repeat = (times) => Array.from({ length: times }, () => program.evaluate({}, costly));
  expect(() => cel.withTotalCostLimit(repeat, 12)).toThrow('cost limit exceeded');
  expect(cel.withTotalCostLimit(repeat, 11)).toHaveLength(11);
});

test('finding the words of a long text is within the cost limit', () => {
  expect(run("object.findAll('[a-z]+').size()", `${'a'.repeat(19)} `.repeat(4000))).toBe(4000);
});

test('a large constant is not kept, and does not spoil the literals after it', () => {
  const program = environment.compile("[lists.range(5000), duration('1h'), 'a'.matches('a')]");
  expect(program.evaluate({})).not.toBe(program.evaluate({}));
  expect(cel.toJson(program.evaluate({})).slice(1)).toEqual(['3600s', true]);
});

test.each([
  ["['b', 'a', 'b'].sort().distinct()", ['a', 'b']],
  [String.raw`regex.replace('a1 b2', r'(\w)(\d)', r'\2\1', 1)`, '1a b2'],
  [String.raw`regex.extractAll('id:1 id:22', r'id:(\d+)')`, ['1', '22']],
  ["regex.extract('abc', 'x').orValue('none')", 'none'],
  ["['bb', 'c', 'aaa'].sortBy(s, s.size())", ['c', 'bb', 'aaa']],
  ['[[1, [2]], [3]].flatten().slice(1, 3).reverse()', [3, [2]]],
  ["['a', 'b'].transformMapEntry(i, v, {v: i})", { a: 0, b: 1 }],
  ["'plain'.orValue('other')", 'plain'],
])('%s', (source, expected) => {
  expect(run(source)).toEqual(expected);
});
