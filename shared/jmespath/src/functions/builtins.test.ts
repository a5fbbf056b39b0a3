import { expect, test } from 'vitest';
import { JmespathError, compileExpression } from '../index.ts';
import { BUILTINS } from './builtins.ts';

const environment = { now: () => Date.UTC(2024, 1, 29, 12, 30, 15, 250), random: () => 0 };
const root = deepFreeze({
  numbers: [3, -1, 10],
  words: ['pear', 'Fig', 'apple'],
  labels: { tier: 'web', app: 'shop' },
  pods: [
    { name: 'b', cpu: 2 },
    { name: 'c', cpu: 1 },
    { name: 'a', cpu: 2 },
  ],
  secret: 'hunter2',
});
const evaluate = (source, extra = {}) => compileExpression(source).evaluate(root, { ...environment, ...extra });

function deepFreeze(value) {
  if (typeof value === 'object') Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

const DIGEST = `sha256:${'a'.repeat(64)}`;
const VALUES = [
  ['abs(`-2.5`)', 2.5],
  ['ceil(`1.2`)', 2],
  ['floor(`-1.2`)', -2],
  ['avg(numbers)', 4],
  ['avg(`[]`)', null],
  ['round(`9.4149`, `2`)', 9.41],
  ['round(`-2.5`, `0`)', -3],
  ['add(`1`, `2.5`)', 3.5],
  ["add('1Gi', '512Mi')", '1536Mi'],
  ["add('12h', '30s')", '12h0m30s'],
  ["add('5m', '995m')", '1'],
  ['sum(numbers)', 12],
  ["sum(['1Ki', '2Ki', '1021Ki'])", '1Mi'],
  ['subtract(`1`, `3`)', -2],
  ["subtract('1', '250m')", '750m'],
  ["subtract('1s', '1h')", '-59m59s'],
  ['multiply(`3`, `4`)', 12],
  ["multiply('100Mi', `0.7`)", '70Mi'],
  ["multiply(`1.5`, '1h')", '1h30m0s'],
  ['divide(`1`, `4`)', 0.25],
  ["divide('1Gi', '256Mi')", 4],
  ["divide('100m', `3`)", '33m'],
  ["divide('1h', '90s')", 40],
  ["divide('1h', `8`)", '7m30s'],
  ['modulo(`-7`, `3`)', -1],
  ["modulo('5Ki', '2Ki')", '1Ki'],
  ["modulo('100s', '1m0s')", '40s'],

  ["[length('a😀'), length(numbers), length(labels)]", [2, 3, 2]],
  ["[contains('abc', 'bc'), contains('1', `1`), contains(numbers, `10`)]", [true, false, true]],
  ['contains(pods, `{"cpu": 1, "name": "c"}`)', true],
  ["[reverse('a😀b'), reverse(numbers)]", ['b😀a', [10, -1, 3]]],
  [
    '[keys(labels), values(labels)]',
    [
      ['tier', 'app'],
      ['web', 'shop'],
    ],
  ],
  ['map(&absent, pods)', [null, null, null]],
  ['not_null(absent, `null`, `false`, `1`)', false],
  ['merge(labels, `{"app": null, "x": 1}`)', { tier: 'web', app: null, x: 1 }],
  ['keys(merge(`{"__proto__": {"a": 1}}`))', ['__proto__']],
  ["[lookup(labels, 'app'), lookup(labels, 'constructor')]", ['shop', null]],
  ['[lookup(numbers, `2`), lookup(numbers, `-1`)]', [10, null]],
  [
    "items(labels, 'k', 'v')",
    [
      { k: 'app', v: 'shop' },
      { k: 'tier', v: 'web' },
    ],
  ],
  ["items(['x'], '__proto__', 'v')[0].[__proto__, v]", [0, 'x']],
  ["object_from_lists(['a', `2`, `true`], words[:2])", { a: 'pear', 2: 'Fig', true: null }],
  ['[label_match(`{"app": "shop"}`, labels), label_match(`{"x": null}`, labels)]', [true, false]],

  [
    '[sort(numbers), sort(words)]',
    [
      [-1, 3, 10],
      ['Fig', 'apple', 'pear'],
    ],
  ],
  ["sort(['😀', '\uff21'])", ['\uff21', '😀']],
  ['[min(numbers), max(numbers), max(words), min(`[]`)]', [-1, 10, 'pear', null]],
  ['sort_by(pods, &cpu)[].name', ['c', 'b', 'a']],
  ['sort_by(pods[:1], &absent)[].name', ['b']],
  ['[min_by(pods, &name).name, max_by(pods, &cpu).name]', ['a', 'b']],

  ['map(&type(@), `[1, "", true, null, [], {}]`)', ['number', 'string', 'boolean', 'null', 'array', 'object']],
  ['[to_array(absent), to_array(`[1]`)]', [[null], [1]]],
  ['to_string(`{"b": "<&>", "a": [1, null]}`)', '{"a":[1,null],"b":"\\u003c\\u0026\\u003e"}'],
  ["to_string('<')", '<'],
  ['map(&to_number(@), `["1e3", ".5", 2, "", " 1", "0x10", true]`)', [1000, 0.5, 2, null, null, null, null]],
  ["[to_boolean('TRUE'), to_boolean('false')]", [true, false]],

  ["[starts_with('abc', 'ab'), ends_with('abc', 'ab')]", [true, false]],
  ["[compare('a', 'b'), compare('a', 'a'), compare('ab', 'a')]", [-1, 0, 1]],
  ["[equal_fold('Σς', 'σΣ'), equal_fold('ß', 'SS')]", [true, false]],
  ["[to_upper('straße'), to_lower('ΟΣ İ'), to_lower('AB')]", ['STRAßE', 'οσ i', 'ab']],
  ["join(', ', words)", 'pear, Fig, apple'],
  ["[split('a,,b', ','), split('', ','), split('a😀', '')]", [['a', '', 'b'], [''], ['a', '😀']]],
  ["replace('a.a.a', '.', '$&', `1`)", 'a$&a.a'],
  ["[replace('aa', 'a', 'b', `0`), replace('aa', 'a', 'b', `-1`), replace('ab', '', '-', `2`)]", ['aa', 'bb', '-a-b']],
  ["[replace_all('a.a', 'a', ''), replace_all('ab', '', '-'), replace_all('', '', '-')]", ['.', '-a-b-', '-']],
  ["[trim('-_a-b_', '_-'), trim('--', '-')]", ['a-b', '']],
  ["[trim_prefix('aab', 'a'), trim_prefix('b', 'a')]", ['ab', 'b']],
  ["[truncate('😀😀😀', `2`), truncate('ab', `-1`), truncate('ab', `9`)]", ['😀😀', '', 'ab']],
  [
    'map(&path_canonicalize(@), `["/var//run/../lib/", "/..", "a/..", "../a", ""]`)',
    ['/var/lib', '/', '.', '../a', ''],
  ],

  ["[pattern_match('web-*', 'web-1'), pattern_match('8?', `80`), pattern_match('a', 'ab')]", [true, true, false]],
  ["[regex_match('\\d+', 'a1b'), regex_match('^\\d+$', 'a1b'), regex_match('(?i)^A', 'a')]", [true, false, true]],
  ["['^a', '^b'][?regex_match(@, 'b')]", ['^b']],
  ["regex_replace_all('^([^/]+)/(.*)$', 'old.io/app', 'new.io/${2}')", 'new.io/app'],
  ["regex_replace_all('(?P<n>a)(x)?', 'ab', '$n|$1x|${1}x|$2|$9|$$1|${|$')", 'a||ax|||$1|${|$b'],
  ["regex_replace_all('a*', 'baa😀', '-')", '-b-😀-'],
  ["regex_replace_all('^a', 'aaa', `1`)", '1aa'],
  ["regex_replace_all_literal('(a)', 'aba', '${1}')", '${1}b${1}'],
  ["map(&regex_replace_all('x', @, ''), `[0.1, -2.5, 1e-7, 123456789]`)", ['0.1', '-2.5', '0.0000001', '123456790']],
  ["random('^id-[b-f]{3}$')", 'id-bbb'],

  ["[base64_encode('é?'), base64_decode('w6k/'), base64_decode('YQ\n==')]", ['w6k/', 'é?', 'a']],
  ["sha256('abc')", 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'],
  ["sha1('abc')", 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ["md5('abc')", '900150983cd24fb0d6963f7d28e17f72'],
  ['parse_json(\'{"a": [1]}\')', { a: [1] }],
  ["parse_yaml('a: [yes, 1]')", { a: [true, 1] }],

  ["semver_compare('1.5.0', '>= 1.2.0 <2.0.0')", true],
  ["semver_compare('2.0.0-rc.1', '>=2.0.0 || 1.x !1.4.0')", true],
  ["map(&semver_compare(@, '4.1.x'), ['4.0.9', '4.1.7', '4.2.0'])", [false, true, false]],
  [
    "[semver_compare('1.9.0', '>1.x'), semver_compare('1.9.0', '<=1.x'), semver_compare('1.9.0', '1.x.x')]",
    [false, true, false],
  ],
  ["semver_compare('v9.0.0', '<1.0.0')", true],

  ["image_normalize('nginx')", 'docker.io/nginx:latest'],
  ["image_normalize('team/app:1.2')", 'docker.io/team/app:1.2'],
  ["image_normalize('localhost/app')", 'localhost/app:latest'],
  [`image_normalize('registry:5000/a__b:1@${DIGEST}')`, `registry:5000/a__b@${DIGEST}`],
  [`image_normalize('app@${DIGEST}')`, `docker.io/app@${DIGEST}`],
  [
    "map(&is_external_url(@), ['http://10.1.2.3:80/', 'https://[::1]', 'http://[::ffff:10.0.0.1]'])",
    [false, false, false],
  ],
  ["[is_external_url('http://localhost'), is_external_url('http://192.0.2.1')]", [false, true]],

  ['[time_now(), time_now_utc()]', ['2024-02-29T12:30:15Z', '2024-02-29T12:30:15Z']],
  ["time_utc('2024-01-01T01:00:00+05:30')", '2023-12-31T19:30:00Z'],
  ["time_add('2024-02-28T23:00:00.9-07:00', '1h200ms')", '2024-02-29T00:00:01-07:00'],
  ["time_diff('2024-01-01T00:00:00Z', '2025-01-01T00:00:00.000000001Z')", '8784h0m0.000000001s'],
  ["time_diff('0001-01-01T00:00:00Z', '2025-01-01T00:00:00Z')", '2562047h47m16.854775807s'],
  ["time_before('2024-01-01T01:00:00+02:00', '2024-01-01T00:00:00Z')", true],
  ["time_after('2024-01-01T01:00:00+01:00', '2024-01-01T00:00:00Z')", false],
  ["time_between(time_now(), '2024-01-01T00:00:00Z', '2025-01-01T00:00:00Z')", true],
  ["time_between(time_now(), time_now(), '2025-01-01T00:00:00Z')", false],
  [
    "[time_truncate(time_now(), '2h'), time_truncate(time_now(), '168h')]",
    ['2024-02-29T12:00:00Z', '2024-02-26T00:00:00Z'],
  ],
  ["time_to_cron('2024-03-03T23:05:00-08:00')", '5 23 3 3 0'],
  ["time_since('', '2024-02-29T12:00:00Z', '')", '30m15.25s'],
  ["time_since('2006-Jan-02', '2024-feb-28', '2024-Mar-01')", '48h0m0s'],
  ["time_parse('1', '86400')", '1970-01-02T00:00:00Z'],
  ["time_parse('Mon Jan _2 15:04:05 MST 2006', 'Tue Mar  5 07:08:09 PST 2024')", '2024-03-05T07:08:09Z'],
  ["time_parse('Monday, January 2 06 3:04PM -0700', 'Friday, May 17 99 12:15AM +0530')", '1999-05-17T00:15:00+05:30'],
  ["time_parse('2006.002 03pm', '2024.060 01pm')", '2024-02-29T13:00:00Z'],
  ["time_parse('20060102T150405.000Z07', '20240102T030405.678-03')", '2024-01-02T03:04:05-03:00'],
  ["time_parse('15:04', '9:30')", '0000-01-01T09:30:00Z'],
];

test.each(VALUES)('%s', (source, expected) => {
  expect(evaluate(source)).toEqual(expected);
});

test('the table covers every function that has no test file of its own', () => {
  const called = new Set(VALUES.flatMap(([source]) => source.match(/\w+(?=\()/g)));
  expect([...BUILTINS.keys()].filter((name) => !called.has(name))).toEqual(['x509_decode']);
});

test.each([
  ['length(absent)', 'Invalid type for: <nil>, expected: []jmespath.JpType{"string", "array", "object"}'],
  ['keys(secret)', 'Invalid type for: <string>'],
  ['merge(labels, absent)', 'Invalid type for: <nil>'],
  ['sort(`[1, "a"]`)', 'Invalid type for: <array>'],
  ['sort_by(pods, &absent)', 'all numbers or all strings'],
  ["add('1', `1`)", "JMESPath function 'add': Types mismatch"],
  ["add('1h', '5m')", 'Types mismatch'],
  ["multiply('1Gi', '2')", 'Types mismatch'],
  ["divide(`1`, '2')", 'Types mismatch'],
  ['add(secret, `1`)', 'invalid operand'],
  ["divide('1Gi', '0')", 'Zero divisor passed'],
  ['modulo(`1`, `0`)', 'Zero divisor passed'],
  ["modulo('1500m', '1')", 'Non-integer argument(s) passed for modulo'],
  ['multiply(`1e308`, `10`)', 'number out of range'],
  ["multiply('1h', `1e300`)", 'duration out of range'],
  ['sum(`[]`)', 'at least one element'],
  ['round(`1`, `0.5`)', 'Non-integer'],
  ["lookup(numbers, 'length')", 'argument #2 is not of type Number'],
  ['object_from_lists([absent], words)', 'StringArray'],
  ['to_boolean(secret)', "must be 'true' or 'false'"],
  ['base64_decode(secret)', 'illegal base64 data'],
  ['parse_json(secret)', 'invalid JSON'],
  ["parse_yaml(join('', ['[', secret]))", /invalid YAML at .*\d/],
  ["regex_match(join('', ['(', secret]), '')", 'missing closing )'],
  ["random('')", 'no pattern provided'],
  ["random('[^\\x00-\\x{10ffff}]')", 'matches nothing'],
  ["semver_compare('1.0.0', '^1.0.0')", 'not a range'],
  ["semver_compare('1.0.0', '1.0.0 ||')", 'not a range'],
  ["image_normalize('team/App')", 'bad image'],
  ["image_normalize('app@sha256:abc')", 'bad image'],
  ["is_external_url('https://shop.example')", 'cannot be resolved'],
  ['is_external_url(secret)', 'not a URL'],
  ['time_utc(secret)', 'parsing time'],
  ["time_utc('2023-02-29T00:00:00Z')", 'parsing time'],
  ["time_utc('2023-13-01T00:00:00Z')", 'parsing time'],
  ["time_utc('2023-01-01T24:00:00Z')", 'parsing time'],
  ["time_add(time_now(), '1d')", 'invalid duration'],
  ["time_parse('1', '999999999999999999')", 'out of range'],
])('%s fails, and quotes no value', (source, message) => {
  expect(() => evaluate(source)).toThrow(JmespathError);
  expect(() => evaluate(source)).toThrow(message);
  expect(() => evaluate(source)).not.toThrow(root.secret);
});

test('image_normalize follows the registry settings', () => {
  expect(evaluate("image_normalize('app')", { defaultRegistry: 'r.example' })).toBe('r.example/app:latest');
  expect(evaluate("image_normalize('app')", { enableDefaultRegistryMutation: false })).toBe('app:latest');
});

test('is_external_url holds only if every address of the host is external', () => {
  const source = "is_external_url('https://shop.example/a')";
  expect(evaluate(source, { resolveHost: () => ['192.0.2.1'] })).toBe(true);
  expect(evaluate(source, { resolveHost: () => ['192.0.2.1', 'fd00::1'] })).toBe(false);
});

test.each(['[0-9a-z]{8}', '(red|green)-\\d{2,4}', 'a+b*c?', '(?i)x.[^a-z]', '[α-ω]😀', '(a*)*'])(
  'random text matches %s, varies, and depends on the seed alone',
  (pattern) => {
    const draw = (seed) => {
      let state = seed * 7919;
      return evaluate(`random('${pattern}')`, { random: () => (state = (state * 48271) % 2147483647) / 2147483647 });
    };
    const seeds = Array.from({ length: 50 }, (_, index) => index + 1);
    const texts = seeds.map(draw);
    const mismatches = compileExpression(`[?!regex_match('^(?:${pattern})$', @)]`).evaluate(texts, environment);
    expect(mismatches).toEqual([]);
    expect(new Set(texts).size).toBeGreaterThan(2);
    expect(seeds.map(draw)).toEqual(texts);
  },
);
