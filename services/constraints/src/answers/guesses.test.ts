import { expect, test } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
import { guessFrom, suspectsIn } from './guesses.ts';
import { readTraffic } from './traffic.ts';

test.each([
  ['12:30:45 main.go:42: dial tcp 10.0.0.9:5432: i/o timeout', 'egress', 5432, 'TCP'],
  ['dial tcp [fd00::1]:6379: connect: no route to host', 'egress', 6379, 'TCP'],
  ['dial tcp: lookup db on 10.96.0.10:53: read udp 10.0.0.5:41234->10.96.0.10:53: i/o timeout', 'egress', 53, 'UDP'],
  ['read tcp 10.0.0.5:41234->10.0.0.9:8080: connection reset by peer', 'egress', 8080, 'TCP'],
  ['curl: (28) Failed to connect to db port 3306 after 5001 ms', 'egress', 3306, 'TCP'],
  ['2026-01-02T12:30:45Z connect ETIMEDOUT redis.cache:6379', 'egress', 6379, 'TCP'],
  ['Get "https://example.com/": connection timed out', 'egress', 443, 'TCP'],
  ['incoming requests on port 8080: connection timed out', 'ingress', 8080, 'TCP'],
  ['12:30:45 connection timed out', 'egress', undefined, 'TCP'],
])('reads %s', (text, direction, port, protocol) => {
  expect(readTraffic(text)).toMatchObject({ direction, port, protocol });
});

const policy = (name, constraintType, ports, details = {}) => ({
  name,
  constraintType,
  ports,
  details,
  adapter: 'networkpolicy',
});
const closed = policy('closed', 'NetworkEgress', [], { deniesAll: true });
const range = policy('range', 'NetworkEgress', ['8000-9000/TCP', '5432/UDP']);
const inbound = policy('inbound', 'NetworkIngress', []);
const dialling = (port, how = 'i/o timeout') => `dial tcp 10.0.0.9:${port}: ${how}`;

test.each([
  ['no policy allows the port', dialling(5432), [closed, range, inbound], true, 'high', ['closed', 'range']],
  ['policies add up', dialling(8080), [closed, range], true, 'low', ['closed', 'range']],
  [
    'a rule without ports allows any',
    dialling(1),
    [policy('any', 'NetworkEgress', [], { allowsAllPorts: true })],
    true,
    'low',
    ['any'],
  ],
  [
    'a named port may be this one',
    dialling(1),
    [policy('named', 'NetworkEgress', ['web/TCP'])],
    true,
    'low',
    ['named'],
  ],
  ['the workload is not known', dialling(8080), [closed, range], false, 'medium', ['closed']],
  ['the peer answered', dialling(5432, 'connection refused'), [closed], true, 'medium', ['closed']],
  ['only the other direction is restricted', dialling(5432), [inbound], true, 'low', []],
  [
    'RBAC refused',
    'pods is forbidden: User "ada" cannot list resource "pods"',
    [policy('rule', 'Admission')],
    false,
    'low',
    [],
  ],
  [
    'a quota says "forbidden" too',
    'forbidden: insufficient quota',
    [policy('rule', 'Admission'), policy('cap', 'ResourceLimit')],
    false,
    'medium',
    ['cap'],
  ],
])('when %s', (_, text, constraints, knowsWorkload, confidence, names) => {
  const guess = guessFrom(text, constraints, knowsWorkload);
  expect([guess.confidence, guess.candidates.map(({ name }) => name)]).toEqual([confidence, names]);
});

test('a guess gives away no port and no type that its reader is not shown', async () => {
  const { audienceOf, setPolicy } = scene();
  const fence = constraint('a', 'fence', range);
  const confidences = async () => {
    const suspects = await suspectsIn(audienceOf('a'), [fence]);
    return [8080, 5432].map((port) => guessFrom(dialling(port), suspects, true).confidence);
  };
  expect(await confidences()).toEqual(['medium', 'medium']);
  setPolicy('default', { developerScope: { maxDetailLevel: 'detailed' } });
  expect(await confidences()).toEqual(['low', 'high']);
  setPolicy('default', { developerScope: { maxDetailLevel: 'full', showConstraintType: false } });
  expect(guessFrom(dialling(5432), await suspectsIn(audienceOf('a'), [fence]), true).candidates).toEqual([]);
});
