import { expect, test } from 'vitest';
import { CelError, kubernetesEnvironment, toJson } from '../index.ts';

// test/system/cel-differential.test.ts compares these libraries with the API server's, on many more texts.

const run = (source: string) => toJson(kubernetesEnvironment.compile(source).evaluate({}, undefined));

test.each([
  ["quantity('1Gi') == quantity('1024Mi')", true],
  ["quantity('1.5k').add(1).sub(quantity('1k')).asInteger()", 501],
  ["[quantity('1').isInteger(), quantity('1000m').isInteger(), isQuantity('1K')]", [true, false, false]],
  ["[quantity('100m').compareTo(quantity('1')), sign(quantity('-2'))]", [-1, -1]],
  ["quantity('250m').asApproximateFloat()", 0.25],

  ["string(ip('2001:DB8:0:0:0:0:0:1'))", '2001:db8::1'],
  ["['10.0.0.1', '010.0.0.1', 'fe80::1%eth0', '::ffff:10.0.0.1'].map(s, isIP(s))", [true, false, false, false]],
  ["['10.0.0.1', '127.0.0.1', 'ff02::1'].map(s, ip(s).isGlobalUnicast())", [true, false, false]],
  ["['10.1.255.255', '10.2.0.0', '::1'].map(s, cidr('10.1.0.0/16').containsIP(s))", [true, false, false]],
  ["['10.1.2.0/24', '10.0.0.0/8'].map(s, cidr('10.1.0.0/16').containsCIDR(s))", [true, false]],
  ["string(cidr('10.1.2.3/16').masked())", '10.1.0.0/16'],
  ["[ip('::1') == ip('0::1'), ip('::1') == ip('0.0.0.1'), dyn(ip('::1')) == cidr('::1/128')]", [true, false, false]],

  [
    "cel.bind(u, url('https://me@[::1]:443'), [u.getHost(), u.getHostname(), u.getPort()])",
    ['[::1]:443', '::1', '443'],
  ],
  ["url('/a b?x=1&x=2&y').getQuery()", { x: ['1', '2'], y: [''] }],
  ["url('/a b').getEscapedPath()", '/a%20b'],
  ["['/path', 'shop.test/a', 'https://shop.test:port'].map(s, isURL(s))", [true, false, false]],

  ["semver('1.10.0').isGreaterThan(semver('1.9.0'))", true],
  ["semver('1.0.0-rc.1').isLessThan(semver('1.0.0'))", true],
  ["[isSemver('v1.2'), semver('v01.2', true) == semver('1.2.0')]", [false, true]],

  ["format.dns1123Label().validate('a.b').value()", ['must not contain dots']],
  ["format.dns1123LabelPrefix().validate('web-').hasValue()", false],
  ["format.qualifiedName().validate('/a').value()", ['prefix part must be non-empty']],
  ["format.named('other').hasValue()", false],

  ['[[1, 3, 2].min(), [1, 3, 2].max(), [1, 3, 2].sum(), [1, 2, 1].lastIndexOf(1)]', [1, 3, 6, 2]],
  ['[[1, 1, 2].isSorted(), [2, 1].isSorted()]', [true, false]],
  ["[duration('1m'), duration('1s')].sum()", '61s'],
  ["['a1b22'.findAll('[0-9]+'), 'a1b22'.findAll('[0-9]+', 1), 'a'.find('[0-9]')]", [['1', '22'], ['1'], '']],
])('%s', (source, expected) => expect(run(source)).toEqual(expected));

test.each([
  ["quantity('lots')", 'quantities must match'],
  ["quantity('1500m').asInteger()", 'cannot convert value to integer'],
  ["ip('10.0.0')", 'IP Address "10.0.0" parse error'],
  ["cidr('10.0.0.0/33')", 'network address parse error'],
  ["url('https://shop.test/%zz')", 'invalid URL escape'],
  ["semver('1.2')", 'not a semantic version'],
  ['[].min()', 'min called on empty list'],
  ['[9223372036854775807, 1].sum()', 'integer overflow'],
])('%s fails', (source, message) => {
  expect(() => run(source)).toThrow(CelError);
  expect(() => run(source)).toThrow(message);
});
