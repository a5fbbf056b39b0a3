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
