import { describe, expect, test } from 'vitest';
import { JmespathError, MissingKeyError, Scope, compileExpression } from './index.ts';

const environment = { now: () => 0, random: () => 0 };
const evaluate = (source, root) => compileExpression(source).evaluate(root, environment);

class RecordingScope extends Scope {
  asked = [];
  constructor(values, failure?) {
    super();
    Object.assign(this, { values, failure });
  }
  resolve(name) {
    this.asked.push(name);
    if (name === 'broken') throw this.failure;
    return Object.hasOwn(this.values, name) ? this.values[name] : undefined;
  }
  toJson() {
    return this.values;
  }
}

const DATA = { a: { b: 1, nothing: null, list: [{ x: 1 }, {}, { x: 0 }] }, text: 'hi', gone: undefined };

describe.each([
  ['plain JSON', () => DATA],
  ['a scope', () => new RecordingScope(DATA)],
])('on %s', (_name, root) => {
  test.each([
    ['no', 'no'],
    ['gone', 'gone'],
    ['a.no.deeper', 'no'],
    ['a.no[0]', 'no'],
    ['a.list[1].x', 'x'],
    ['a.no.[x]', 'no'],
    ['no.list[*].x', 'no'],
    ['text && a.no', 'no'],
    ['(no || a).other', 'other'],
    ['a.constructor', 'constructor'],
    ['__proto__', '__proto__'],
  ])('%s misses the key %s', (source, key) => {
    expect(() => evaluate(source, root())).toThrow(MissingKeyError);
    expect(() => evaluate(source, root())).toThrow(`Unknown key "${key}" in path`);
  });

  test.each([
    ["a.no.deeper || 'x'", 'x'],
    ['no || other', null],
    ['no && text', null],
    ['no | @', null],
    ['a | no', null],
    ['a.nothing.deeper', null],
    ['text.length', null],
    ['a.list.length', null],
    ['a.list[9].x', null],
    ['!no', true],
    ['no == `null`', true],
    ["text < 'z'", null],
    ['a.no[*].x', null],
    ['no.list[].x', null],
    ['no[?x]', null],
    ['no.*', null],
    ['no[1:]', null],
    ['a.list[*].x', [1, 0]],
    ['a.list[?x].x', [1, 0]],
    ['a.list[::-2]', [{ x: 0 }, { x: 1 }]],
    ['[no, a.b]', [null, 1]],
    ['{k: no}', { k: null }],
    ['a.nothing.[x]', null],
    ['@.a.b', 1],
    ['keys(@)', ['a', 'text']],
    ['*.b', [1]],
    ['map(&text, [a])', [null]],
    ["keys(no)[] || 'none'", 'none'],
    ['keys(no)[?@]', null],
    ['merge(no).*', null],
    ['{"__proto__": a}.__proto__.b', 1],
    ["'a\\\\b \\' \\d'", "a\\\\b ' \\d"],
    ['`"\\`"`', '`'],
    ['"\\u0074ext"', 'hi'],
    ["starts_with(text 'h',)", true],
  ])('%s gives %j', (source, expected) => {
    expect(evaluate(source, root())).toEqual(expected);
  });

  test.each(["keys(no) || 'x'", 'keys(no)[*]', 'a.list[].abs(x)', 'a.list[::0]'])('%s keeps its error', (source) => {
    expect(() => evaluate(source, root())).toThrow(/^Invalid (type|slice)/);
  });
});

test('names of the prototype are ordinary keys', () => {
  expect(evaluate('__proto__.constructor', JSON.parse('{"__proto__": {"constructor": 1}}'))).toBe(1);
});

describe('a scope', () => {
  test('is asked only for names that are reached', () => {
    const scope = new RecordingScope(DATA);
    expect(evaluate('no || a.list[?x].x || text', scope)).toEqual([1, 0]);
    expect(scope.asked).toEqual(['no', 'a']);
  });

  test('may report a missing key of its own', () => {
    const scope = new RecordingScope({}, new MissingKeyError('inner'));
    expect(evaluate("broken.x || 'x'", scope)).toBe('x');
    expect(() => evaluate('broken.x', scope)).toThrow('Unknown key "inner" in path');
  });

  const thrownBy = (action) => {
    try {
      action();
    } catch (error) {
      return error;
    }
  };

  test.each(["broken || 'x'", 'not_null(broken)', 'broken[]', 'keys(broken)[?@]', 'broken.*', '[!broken] | @'])(
    'has its failures passed through %s',
    (source) => {
      const nestedTypeError = thrownBy(() => evaluate('abs(@)', 'text'));
      expect(nestedTypeError).toBeInstanceOf(JmespathError);
      for (const failure of [new Error('offline'), nestedTypeError, Symbol('suspended')]) {
        expect(thrownBy(() => evaluate(source, new RecordingScope({}, failure)))).toBe(failure);
      }
    },
  );
});

test.each([
  ["request.object.metadata.labels.app || 'x'", ['request.object.metadata.labels.app']],
  ['request.object.spec.containers[].image', ['request.object.spec.containers']],
  ['a.b[*].c', ['a.b']],
  ['a.b[0].c', ['a.b']],
  ['a.b[?c == d].e', ['a.b']],
  ['a.[b, c][]', ['a']],
  ['a | length(@)', ['a']],
  ['sort_by(a.b, &c)', ['a.b']],
  ['{x: a.b, y: a, z: !c}', ['a', 'c']],
  ['@.a', ['a']],
  ['[a, @]', ['']],
  ['*', ['']],
  ["'a' == time_now()", []],
])('%s reads %j', (source, paths) => {
  expect(compileExpression(source).reads).toEqual(paths.map((path) => (path === '' ? [] : path.split('.'))));
});
