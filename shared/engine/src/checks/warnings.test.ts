import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { cluster, OUTPUT, policyOf } from '../../test/fixtures.ts';
import { policyWarnings } from '../index.ts';

const of = (...kinds) => ({ any: [{ resources: { kinds } }] });
const validate = { pattern: { spec: { replicas: 2 } } };

test.each([
  [{}, undefined],
  [{}, 'enforce/audit are deprecated', { validationFailureAction: 'enforce' }],
  [{ match: of('Deployment'), validate }, 'scale subresource'],
  [{ match: of('Deployment', 'Deployment/scale'), validate }, undefined],
  [{ mutate: { patchStrategicMerge: { status: {} } } }, 'status subresource'],
  [{ match: { resources: { kinds: ['Pod'] } }, mutate: { patchesJson6902: '[]' } }, 'should not be directly mutated'],
  [{ validate: { foreach: [{ deny: { conditions: [{ key: 1, operator: 'In', value: [] }] } }] } }, 'Operator In'],
  [{ generate: { ...OUTPUT, clone: { name: '{{ request.name }}' } } }, 'incorrect synchronization'],
  [{ exclude: { ...of('Secret'), clusterRoles: ['admin'] } }, 'exclude.clusterRoles has no effect'],
  [
    {
      generate: undefined,
      verifyImages: [{ image: '*', mutateDigest: false, attestations: [{ predicateType: 'a' }] }],
    },
    "use 'type: a' instead",
  ],
  [{ match: of('Widget') }, 'unable to convert GVK to GVR for kinds Widget'],
])('warns %#', async (rule, text, spec?) => {
  expect(await policyWarnings(policyOf(rule, spec), cluster())).toEqual(text ? [expect.stringContaining(text)] : []);
});

const pair = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const KEY = pair.publicKey.export({ type: 'spki', format: 'pem' });
const CUT_SHORT = KEY.replace(/\n.*\n-----END/, '\n-----END');
const keyed = (publicKeys) =>
  policyOf({
    generate: undefined,
    verifyImages: [{ image: '*', attestors: [{ entries: [{ keys: { publicKeys } }] }] }],
  });

test.each([
  ['a public key', KEY, false],
  ['a Secret', 'k8s://reeve/key', false],
  ['a path', 'cosign.pub', true],
  ['a key that was cut short', CUT_SHORT, true],
  ['a private key', pair.privateKey.export({ type: 'pkcs8', format: 'pem' }), true],
])('warns of an image policy whose key cannot work: %s', async (_, data, isWarned) => {
  const inCel = {
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'ImageValidatingPolicy',
    metadata: { name: 'policy' },
    spec: { attestors: [{ name: 'a', cosign: { key: { data } } }], validations: [{ expression: 'true' }] },
  };
  const at = (place) => (isWarned ? [expect.stringContaining(`${place} has a key that is not a public key`)] : []);
  expect(await policyWarnings(keyed(data))).toEqual(at('spec.rules[0].verifyImages[0]'));
  expect(await policyWarnings(inCel)).toEqual(at('spec.attestors[0]'));
});

test("looks at each of an entry's keys, and at none that a variable gives", async () => {
  expect(await policyWarnings(keyed(KEY + CUT_SHORT))).toHaveLength(1);
  expect(await policyWarnings(keyed(KEY + KEY))).toEqual([]);
  expect(await policyWarnings(keyed('{{ keys.data.ours }}'))).toEqual([]);
});
