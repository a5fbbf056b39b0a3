import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cluster, POD } from '../../../test/fixtures.ts';
import { evaluate } from './evaluate.test-support.ts';

// Made with OpenSSL for these tests.
const CERTIFICATE = `-----BEGIN CERTIFICATE-----
MIIBnTCCAQYCAQcwDQYJKoZIhvcNAQELBQAwFzEVMBMGA1UEAwwMdW5pdC5leGFt
cGxlMB4XDTI2MTIyNTE1MTQwOFoXDTI2MTIyNjE1MTQwOFowFzEVMBMGA1UEAwwM
dW5pdC5leGFtcGxlMIGfMA0GCSqGSIb3DQEBAQUAA4GNADCBiQKBgQC23RtzX3xb
7GhNh0pP+KQHXHt7urB8DNalk/y1y4BMCUzO7VP41UJ/ESaoAv4JIDxRcNvhXg5T
Htp/2vD6C2TRxSeloPA4CEKqs+pyJsSvuaIzeBxdeQgP7S3TRYgT/wEtIUP76URU
L7IV9TUYZHmtrLLeY05sZfvqRUy27ZuySwIDAQABMA0GCSqGSIb3DQEBCwUAA4GB
AJ3U7eQORYiGa1vp0ZIE8SI3gGyOoLL/CJZpFL5drW2MmUcs3pWudx25qly57FIb
kOWXyq30F7RjyosoVicmbTTq/z0ta1gBN2RwehHkeQeivoAcRIH8Z0VhtrFfyoRW
Fvwy8OOnnukwrQPYM/QFxCMzIvtUGCCK85cSzdbKWnj9
-----END CERTIFICATE-----`;

const DIGEST = `sha256:${'ab'.repeat(32)}`;
const partsOf = (image) =>
  `cel.bind(i, image('${image}'), [i.registry(), i.repository(), i.tag(), i.digest(), i.identifier()])`;

test.each([
  ["[md5('abc'), hash.md5('abc')]", Array(2).fill('900150983cd24fb0d6963f7d28e17f72')],
  ["[sha1('abc'), hash.sha1('abc')]", Array(2).fill('a9993e364706816aba3e25717850c26c9cd0d89d')],
  [
    "[sha256('abc'), hash.sha256('abc')]",
    Array(2).fill('ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'),
  ],
  ['json.unmarshal(\'{"a": [1, null, "x"]}\')', { a: [1, null, 'x'] }],
  ['json.unmarshal(\'{"a": 3}\').a / 2.0', 1.5],
  ['json.unmarshal(\'{"__proto__": 1}\')["__proto__"] == 1', true],
  ["json.marshal({'b': dyn([1]), 'a': dyn('<&>')})", String.raw`{"a":"\u003c\u0026\u003e","b":[1]}`],
  ["yaml.parse('a: [yes, 2]\\nb: text')", { a: [true, 2], b: 'text' }],
  ["gzip.decompress(gzip.compress('héllo'))", 'héllo'],
  [`gzip.decompress(base64.decode('${gzipSync('packed').toString('base64')}'))`, 'packed'],
  ['[math.round(2.345678, 2), math.round(-2.5, 0), math.round(1250.0, -2)]', [2.35, -3, 1300]],
  ['math.round(2.6) == 3.0', true],
  ['string(time.now())', '2030-01-02T00:00:00Z'],
  ["string(time.truncate(timestamp('2030-01-02T10:47:13Z'), duration('15m')))", '2030-01-02T10:45:00Z'],
  ["string(time.truncate(timestamp('2030-01-02T10:47:13Z'), duration('168h')))", '2029-12-31T00:00:00Z'],
  ["string(time.truncate(timestamp('2030-01-02T10:47:13Z'), duration('0s')))", '2030-01-02T10:47:13Z'],
  ["time.toCron(timestamp('2030-01-06T10:47:13Z'))", '47 10 6 1 0'],
  ["parseServiceAccount('system:serviceaccount:team:builder')", { Namespace: 'team', Name: 'builder' }],
  ["user.parseServiceAccount('alice').Name", ''],
  ["listObjToMap([{'k': 'a'}, {'k': 'b'}], [{'v': 1}, {'w': 2}], 'k', 'v')", { a: 1, b: null }],
  ["transform.listObjToMap(object.spec.containers, object.spec.containers, 'name', 'image').main", 'nginx'],
  [partsOf('nginx'), ['index.docker.io', 'library/nginx', 'latest', '', 'latest']],
  [partsOf('docker.io/team/app:1.2'), ['index.docker.io', 'team/app', '1.2', '', '1.2']],
  [partsOf(`reg.io:5000/app:1@${DIGEST}`), ['reg.io:5000', 'app', '', DIGEST, DIGEST]],
  [`[image('a.io/b@${DIGEST}').containsDigest(), parseImageReference('a.io/b').containsDigest()]`, [true, false]],
  ["[image('nginx') == image('docker.io/library/nginx:latest'), image('nginx') == image('nginx:1')]", [true, false]],
  ["['app:1', 'App', '', 'app@sha256:ff', 'a b'].map(text, isImage(text))", [true, false, false, false, false]],
  ["['a/b'].map(image, image.split('/'))", [['a', 'b']]],
])('%s', (source, expected) => expect(evaluate(source)).toEqual(expected));

test.each([
  ["json.unmarshal('{secret')", /^invalid JSON$/],
  [`json.unmarshal('${'['.repeat(600)}${']'.repeat(600)}')`, /nested more than 512/],
  ["yaml.parse('a: *secret')", /^invalid YAML at line 1$/],
  ["gzip.decompress(b'plain')", /^gzip: incorrect header/],
  ["x509.decode('text')", /^failed to decode PEM block$/],
  ["listObjToMap([{'k': 'a'}], [], 'k', 'v')", /equal length. list1: 1, list2: 0/],
  ["listObjToMap([{'k': 1}], [{'v': 1}], 'k', 'v')", /needs a string under "k"/],
  ["image('Not An Image')", /could not parse reference/],
  ["random('(')", /missing closing/],
])('%#: an error names its cause', (source, message) => expect(() => evaluate(source)).toThrow(message));

test('gzip.decompress stops at its limit', () => {
  const subject = { ...POD, data: gzipSync(Buffer.alloc(9_000_000)).toString('base64') };
  expect(() => evaluate('gzip.decompress(base64.decode(object.data))', { subject })).toThrow('more than 8388608 bytes');
});

test('x509.decode gives the fields of a certificate', () => {
  const source = 'cel.bind(c, x509.decode(object.pem), [c.Issuer.CommonName, c.SerialNumber, c.PublicKey.E])';
  expect(evaluate(source, { subject: { ...POD, pem: CERTIFICATE } })).toEqual(['unit.example', 7, 65537]);
});

test('random text follows its pattern, and depends on the seed alone', () => {
  const draw = (seed) =>
    evaluate("[random(), random.random(), random('id-[A-F]{12}'), random.random('x|x')]", {
      lookups: cluster([], { seed }),
    });
  const [first, second, patterned, fixed] = draw('one');
  expect(`${first} ${second} ${patterned} ${fixed}`).toMatch(/^[0-9a-z]{8} [0-9a-z]{8} id-[A-F]{12} x$/);
  expect(first).not.toBe(second);
  expect(draw('one')).toEqual([first, second, patterned, fixed]);
  expect(draw('two')[0]).not.toBe(first);
});
