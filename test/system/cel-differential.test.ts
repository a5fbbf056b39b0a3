import { CelError, kubernetesEnvironment } from '@reeve/cel';
import { expect } from 'vitest';
import { eventually } from '../harness/cluster.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const FAILED = 'the expression failed';
const words = (text: string) => text.split(' ');
const calls = (receiver: string, methods: string) => `[${words(methods).map((name) => `dyn(${receiver}.${name}())`)}]`;

const QUANTITIES = words('0 1 -1 1k 1.5k 1000m 500m 1.0 1Ki 1.5Gi 1e3 1e-3 9Ei 99999999999999999999 1K Mi 1.2.3 x');
const ADDRESSES = words(
  '0.0.0.0 10.1.2.3 127.0.0.9 169.254.1.1 224.0.0.5 239.1.1.1 255.255.255.255 01.2.3.4 1.2.3 :: ::1 fe80::1 fe80::1%eth0 ff12::1 ff05::2 2001:DB8::a 2001:db8:0:0:1:0:0:1 1:0:2:3:4:5:6:7 ::ffff:1.2.3.4 ::1.2.3.4',
);
const RANGES = words('10.0.0.0/8 10.1.2.3/16 0.0.0.0/0 10.0.0.0/33 10.0.0.0/08 10.0.0.0 2001:db8::1/32 ::/0 ::1/129');
const URLS = [
  ...words('https://Shop.test:443/a/../b?x=1&x=2&y#top /path?q=a+b%21 HTTP://user:pw@[::1]:80 mailto:a@shop.test'),
  ...words('shop.test/a ../a https://shop.test:port https://shop.test/%zz https://shop.test/a%2Fb?a=1;b=2 file:///é'),
  ...['', 'https://shop.test/a b', 'https://a b/'],
];
const VERSIONS = words('1.2.3 1.2.3-rc.1 1.2.3+b 1.10.0 v1.2.3 1.2 v1 01.02.03 1.2-rc 1.2.3.4 x');
const NAMES = ['', 'a'.repeat(64), ...words('web web- Web 1web a.b a_b shop.test/Name /a a/ a/b/c -')];
const TIMES = words('2024-12-31T23:59:59.999Z 1969-12-31T23:59:59.5Z 2024-03-01T00:30:00+01:00 2023-02-29T00:00:00Z');
const TEXTS = ['', ' a b ', 'a,b,,c', 'Ünï😀,x', 'abc123de45', 'aaa'];

/** Each expression is evaluated with each of its texts as `s`. */
const PROBES: [expression: string, texts: string[]][] = [
  ['isQuantity(s)', QUANTITIES],
  [`[dyn(sign(quantity(s))), dyn(quantity(s).isInteger())]`, QUANTITIES],
  ['quantity(s).asInteger()', QUANTITIES],
  ["quantity(s).add(1).sub(quantity('500m')).compareTo(quantity('1500m'))", QUANTITIES],
  ["[quantity(s) == quantity('1'), quantity(s).isLessThan(quantity('1k'))]", QUANTITIES],
  ['quantity(s).asApproximateFloat()', words('1k 500m 1.5Gi')],
  ['isIP(s)', ADDRESSES],
  ['[dyn(string(ip(s))), dyn(ip.isCanonical(s))]', ADDRESSES],
  [
    calls('ip(s)', 'family isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast'),
    ADDRESSES,
  ],
  ['isCIDR(s)', RANGES],
  ['[string(cidr(s).masked()), string(cidr(s).ip()), string(cidr(s).prefixLength())]', RANGES],
  ["[cidr(s).containsIP('10.1.0.1'), cidr(s).containsCIDR('10.1.0.0/12'), cidr(s) == cidr(s).masked()]", RANGES],
  ['isURL(s)', URLS],
  [calls('url(s)', 'getScheme getHost getHostname getPort getEscapedPath getQuery'), URLS],
  ['[isSemver(s), isSemver(s, true)]', VERSIONS],
  ["[semver(s, true).compareTo(semver('1.2.3')), semver(s, true).minor()]", VERSIONS],
  ...words('dns1123Label dns1123Subdomain dns1035Label dns1123LabelPrefix qualifiedName labelValue').map(
    (name): [string, string[]] => [`format.${name}().validate(s).orValue([])`, NAMES],
  ),
  [
    "['uri', 'uuid', 'byte', 'date', 'datetime'].map(n, format.named(n).value().validate(s).hasValue())",
    ['', ...words('/a YQ== YQ 2024-02-29 2023-02-29 2024-02-29T10:00:00+01:00 123e4567-e89b-12d3-a456-426614174000')],
  ],
  ["[s.findAll('[0-9]*'), s.findAll('[a-z]', 2), [s.find('[0-9]+')]]", TEXTS],
  ["[s.split(','), s.split(',', 2), s.split('')]", TEXTS],
  ["[s.replace('a', 'xy', 2), s.replace('', '-'), s.trim(), s.upperAscii(), strings.quote(s)]", TEXTS],
  ["[s.size(), s.indexOf(','), s.lastIndexOf('a'), s.split(',').lastIndexOf('c')]", TEXTS],
  ['s.substring(3, 5) + s.charAt(3)', TEXTS],
  ["[s.split(',').min(), s.split(',').max(), string(s.split(',').isSorted())]", TEXTS],
  ["[dyn(s.split(',').map(p, p.size()).sum()), dyn(sets.intersects(s.split(','), ['a', 'x']))]", TEXTS],
  ["string(double(s)) + ' %.2f'.format([double(s)])", words('1 0.125 1234567.891 1e21 0.00001 x')],
  ['string(duration(s))', words('0 90m -1.5s 1h1ns 1d 2562048h')],
  ["[timestamp(s).getDayOfYear(), timestamp(s).getHours('Asia/Kolkata'), int(timestamp(s))]", TIMES],
  ["string(timestamp(s) + duration('1ms'))", TIMES],
  ['[int(s) / -7, int(s) % 7, int(s) + 1]', words('0 -15 +8 007 9007199254740993 9223372036854775807 1.0 0x1')],
];

const shown = (expression: string) => `'<%s>'.format([${expression}])`;

const test = testOnStack();

/** A policy for each probe, so that one which the API server cannot compile fails alone. */
async function installProbe(kube, probe: string, expression: string) {
  const head = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: probe } };
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  const matchConstraints = { resourceRules, objectSelector: { matchLabels: { probe } } };
  const messageExpression = `[string(object.data.text)].map(s, ${shown(expression)})[0]`;
  const validations = [{ expression: 'false', messageExpression, message: `<${FAILED}>` }];
  await kube.create({ ...head, kind: 'ValidatingAdmissionPolicy', spec: { matchConstraints, validations } });
  const spec = { policyName: probe, validationActions: ['Deny'] };
  await kube.create({ ...head, kind: 'ValidatingAdmissionPolicyBinding', spec });
  await eventually(async () => expect(await askServer(kube, probe, '')).toMatch(/^</));
}

/** The API server refuses the object with the expression's value as its message. */
function askServer(kube, probe: string, text: string): Promise<string> {
  const metadata = { namespace: 'default', generateName: 'probe-', labels: { probe } };
  return kube.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { text } }).then(
    () => 'admitted',
    (error) => /denied request: (<.*>)/s.exec(error.message)?.[1] ?? error.message,
  );
}

function askReeve(expression: string, s: string) {
  const program = kubernetesEnvironment.extend({ variables: { s: 'string' } }).compile(shown(expression));
  try {
    return program.evaluate({ s }, undefined);
  } catch (error) {
    if (error instanceof CelError) return `<${FAILED}>`;
    throw error;
  }
}

for (const [index, [expression, texts]] of PROBES.entries()) {
  test.concurrent(`agrees with the API server on ${expression}`, async ({ stack }) => {
    const probe = `probe-${index}`;
    await installProbe(stack.kube, probe, expression);
    const theirs = await Promise.all(texts.map(async (text) => [text, await askServer(stack.kube, probe, text)]));
    expect(texts.map((text) => [text, askReeve(expression, text)])).toEqual(theirs);
    expect(theirs.some(([, answer]) => answer !== `<${FAILED}>`)).toBe(true);
  });
}
