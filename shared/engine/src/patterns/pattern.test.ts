import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cluster, inputOf, podWith } from '../../test/fixtures.ts';
import { Frame } from '../evaluation/frame.ts';
import { Site } from '../evaluation/site.ts';
import { compileComparison } from './pattern.ts';

function compare(pattern, value, annotations = {}) {
  const frame = Frame.root({ name: 'rule', home: undefined }, inputOf(podWith(annotations)), cluster());
  return compileComparison(pattern, Site.root('pattern', []))(frame)(value);
}

/** `pass`, `skip`, or the path of a failure. */
function outcome(pattern, value, annotations?) {
  const misfit = compare(pattern, value, annotations);
  return misfit?.fit === 'fail' ? (misfit.path ?? 'no path') : (misfit?.fit ?? 'pass');
}

test.each([
  ['nginx:*', ['nginx:1', 'nginx:'], ['nginx', null, {}]],
  ['?*', ['a', 0, false], ['', null, undefined]],
  ['*', ['', 0, {}, []], [null, undefined]],
  ['!*:latest', ['a:1'], ['a:latest', null]],
  ['a | b* & !bad', ['a', 'bed'], ['bad', 'c']],
  ['>=2 & <5', [2, '4', 4.5], [1, 5, null, 'many']],
  ['<=1Gi', ['1024Mi', '1G', 1, undefined], ['1025Mi', '2e9']],
  ['>90s', ['2m', '1h'], ['1m30s', '10s']],
  ['1-10', [1, 10, '5'], [0, 11]],
  ['-5--1', [-5, -1], [0]],
  ['128Mi!-1Gi', ['64Mi', '2Gi'], ['128Mi', '1Gi']],
  ['false', [false, 'false'], [true, undefined]],
  [false, [false], ['false', undefined]],
  [3, [3, '3', '3.0'], [4, '3Ki', undefined]],
  [null, [null, undefined, 0, '', false], ['a', 1, {}]],
  ['a*', [[], ['ab', 'ac']], [['ab', 'b'], [['ab']]]],
])('the leaf %j', (leaf, fitting, others) => {
  expect(fitting.filter((x) => compare({ x: leaf }, { x }))).toEqual([]);
  expect(others.filter((x) => compare({ x: leaf }, { x })?.fit !== 'fail')).toEqual([]);
});

const gated = { items: [{ '(name)': 'a*', size: '<5' }] };
const items = (...pairs) => ({ items: pairs.map(([name, size]) => ({ name, size })) });

test.each([
  ['a plain field', { a: { b: 1 } }, { a: { b: 2 } }, '/a/b/'],
  ['a missing object', { a: { b: 1 } }, {}, '/a/'],
  ['a required field, at its object', { a: { b: '*' } }, { a: {} }, '/a/'],
  ['an inherited name', { constructor: '*' }, {}, '/'],
  ['the first field by name', { z: 1, a: 1 }, {}, '/a/'],
  ['a field with anchors before the others', { a: 1, z: { '=(b)': 1 } }, { z: { b: 2 } }, '/z/b/'],
  ['an empty list pattern', { a: [] }, { a: [] }, '/a/'],
  ['lists of lists by position', { a: [[1], [2]] }, { a: [[1], [1]] }, '/a/1/'],
  ['an absent equality', { '=(a)': 1 }, {}, 'pass'],
  ['a present equality', { '=(a)': 1 }, { a: null }, '/a/'],
  ['a negation', { 'X(a)': 'null' }, { a: null }, '/a/'],
  ['an absent negation', { 'X(a)': 'null' }, {}, 'pass'],
  ['an existence', { '^(items)': [{ name: 'b' }, { size: 1 }] }, items(['a', 1], ['b', 2]), 'pass'],
  ['a failed existence', { '^(items)': [{ name: 'b', size: 1 }] }, items(['a', 1], ['b', 2]), '/items/'],
  ['an existence without its list', { '^(items)': [{ name: 'b' }] }, {}, 'pass'],
  ['a condition that holds', gated, items(['b', 9], ['a', 9]), '/items/1/size/'],
  ['a condition that holds for some', gated, items(['b', 9], ['a', 1]), 'pass'],
  ['a condition that holds for none', gated, items(['b', 9]), 'skip'],
  ['a condition over no items', gated, items(), 'pass'],
  ['an unmet condition beside a failed anchor', { '(a)': 1, '=(b)': 1 }, { a: 2, b: 2 }, 'skip'],
  ['a skipped list beside an anchor that applies', { '=(items)': gated.items, '=(b)': 1 }, items(['b', 9]), 'pass'],
  ['a skipped list alone', { '=(items)': gated.items, c: 1 }, items(['b', 9]), 'skip'],
  ['an unmet global anchor', { z: [{ '<(name)': 'a' }], a: 1 }, { z: [{ name: 'b' }] }, 'skip'],
  ['a global anchor that holds', { z: [{ '<(name)': 'a' }], a: 1 }, { z: [{ name: 'b' }, { name: 'a' }] }, '/a/'],
  ['a failure where an anchored field was never seen', { '^(items)': [{ a: 1 }], b: 1 }, {}, 'no path'],
])('%s', (_, pattern, value, expected) => {
  expect(outcome(pattern, value)).toBe(expected);
});

test('lets wildcards in the keys of labels and annotations describe every key that they match', () => {
  const labels = (given) => ({ metadata: { labels: given } });
  expect(outcome(labels({ 'team/*': 'a' }), labels({ 'team/x': 'a', other: 'b' }))).toBe('pass');
  expect(outcome(labels({ 'team/*': 'a' }), labels({ 'team/x': 'a', 'team/y': 'b' }))).toBe('/metadata/labels/team/y/');
  expect(outcome(labels({ 'team/*': 'a' }), labels({}))).toBe('/metadata/labels/team/*/');
  expect(outcome(labels({ 'X(team/*)': 'null' }), labels({ 'team/x': 'a' }))).toBe('/metadata/labels/team/x/');
  expect(outcome({ data: { 'a*': 'x' } }, { data: { ab: 'x' } })).toBe('/data/a*/');
});

test('explains each skipped item at its own path', () => {
  expect(compare(gated, { items: [{ name: 'b' }, {}] }).reason()).toBe(
    "conditional anchor mismatch: resource value 'b' does not match 'a*' at path /items/0/name/; " +
      "conditional anchor mismatch: conditional anchor key doesn't exist in the resource",
  );
});

describe('variables', () => {
  const of = (name) => `{{ request.object.metadata.annotations.${name} }}`;

  test('supply keys, operands and whole patterns', () => {
    const given = { key: 'size', most: '5', shape: { size: '<5' } };
    expect(outcome({ [`=(${of('key')})`]: `<${of('most')}` }, { size: 7 }, given)).toBe('/size/');
    expect(outcome({ items: [of('shape')] }, items(['a', 1], ['b', 7]), given)).toBe('/items/1/size/');
  });

  test('are not looked for in what they came to', () => {
    expect(outcome({ a: of('text') }, { a: '{{ b }}' }, { text: '{{ b }}' })).toBe('pass');
  });

  test('must resolve even where the value does not lead', () => {
    expect(() => compare({ '=(a)': of('absent') }, {})).toThrow('Unknown key "absent"');
  });
});

describe('properties', () => {
  const options = { seed: 7, numRuns: 200 };
  // A lone suffix such as `k` is the quantity zero, which an absent field equals.
  const word = fc.stringMatching(/^[a-d]{1,3}$/);
  const { tree } = fc.letrec((tie) => ({
    tree: fc.dictionary(word, fc.oneof({ maxDepth: 3 }, word, fc.integer(), fc.boolean(), tie('tree'), tie('list')), {
      minKeys: 1,
      maxKeys: 3,
    }),
    list: fc.tuple(tie('tree')),
  }));
  const anchoring = (sign, object) => Object.fromEntries(Object.entries(object).map(([k, v]) => [`${sign}(${k})`, v]));
  const leavesOf = (value, path = '/') =>
    Object.entries(value).flatMap(([key, member]) =>
      typeof member === 'object'
        ? leavesOf(member, `${path}${key}/`)
        : [{ parent: value, key, path: `${path}${key}/` }],
    );

  test('a value fits itself, and a changed leaf is reported at its path', () => {
    const property = fc.property(tree, fc.nat(), (pattern, choice) => {
      const value = structuredClone(pattern);
      expect(outcome(pattern, value)).toBe('pass');
      const leaves = leavesOf(value);
      const { parent, key, path } = leaves[choice % leaves.length];
      parent[key] = 'CHANGED';
      expect(outcome(pattern, value)).toBe(path);
    });
    fc.assert(property, options);
  });

  test('conditions turn a failure into a skip, and keep a pass', () => {
    const property = fc.property(tree, tree, fc.boolean(), (pattern, other, isAlike) => {
      const value = isAlike ? { ...other, ...pattern } : other;
      expect(outcome(anchoring('', pattern), value)).toBe(compare(pattern, value) ? 'skip' : 'pass');
    });
    fc.assert(property, options);
  });

  test('an existence holds exactly when some item fits', () => {
    const property = fc.property(fc.array(tree, { minLength: 2, maxLength: 4 }), fc.nat(1), (trees, from) => {
      const list = trees.slice(from);
      const someFits = list.some((item) => !compare(trees[0], item));
      expect(outcome({ '^(list)': [trees[0]] }, { list })).toBe(someFits ? 'pass' : '/list/');
    });
    fc.assert(property, options);
  });

  test('ranges agree with arithmetic, in any unit', () => {
    const amount = fc.integer({ min: 1, max: 20 });
    const units = fc.constantFrom(['', '', 1], ['Gi', 'Mi', 1024], ['h', 's', 3600]);
    const property = fc.property(amount, amount, amount, units, (low, high, x, [large, small, factor]) => {
      const fits = (sign) => !compare(`${low}${large}${sign}${high}${large}`, `${x * factor}${small}`);
      expect([fits('-'), fits('!-')]).toEqual([low <= x && x <= high, x < low || x > high]);
    });
    fc.assert(property, options);
  });

  test('any pattern gives any value an answer that can be explained', () => {
    const key = fc.constantFrom('a', 'b', '(a)', '=(a)', '^(a)', 'X(b)', '<(a)', '(b)');
    const jsonWith = (keys) =>
      fc.letrec((tie) => ({
        json: fc.oneof(
          { maxDepth: 4 },
          fc.constantFrom(null, 1, true, '*', '>', '!', '1-', '|', 'a'),
          fc.array(tie('json'), { maxLength: 2 }),
          fc.dictionary(keys, tie('json'), { maxKeys: 3 }),
        ),
      })).json;
    const property = fc.property(jsonWith(key), jsonWith(fc.constantFrom('a', 'b')), (pattern, value) => {
      const misfit = compare(pattern, value);
      expect(misfit?.reason()).not.toBe('');
      expect(compare(pattern, value)?.path).toBe(misfit?.path);
    });
    fc.assert(property, { ...options, numRuns: 1000 });
  });
});
