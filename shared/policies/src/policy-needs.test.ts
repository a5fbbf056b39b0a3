import { expect, test } from 'vitest';
import { accessesFor, needsOf } from './policy-needs.ts';
import { toStoredPolicy } from './stored-policy.ts';

const rulesFor = (resource) => ({
  resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: [resource], operations: ['CREATE'] }],
});

function writesOf(kind, spec) {
  const object = {
    apiVersion: 'policies.kyverno.io/v1',
    kind,
    metadata: { name: 'p' },
    spec: { matchConstraints: rulesFor('pods'), ...spec },
  };
  return needsOf(object, toStoredPolicy(object).compiled)
    .filter(({ role }) => role !== 'triggers')
    .map(({ role, kind, verbs }) => `${role} ${kind.plural ?? kind.kind} ${verbs}`);
}

test("a GeneratingPolicy needs to write, and to follow, its templates' kinds", () => {
  const generate = [{ template: { value: '{ apiVersion: v1, kind: Secret }' } }];
  expect(writesOf('GeneratingPolicy', { generate, evaluation: { synchronize: { enabled: true } } })).toEqual([
    'outputs Secret get,create,update,delete',
    'outputs Secret list,watch',
  ]);
});

test('a MutatingPolicy needs to update its targets', () => {
  const spec = {
    evaluation: { mutateExisting: { enabled: true } },
    targetMatchConstraints: rulesFor('secrets'),
    mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression: 'Object{}' } }],
  };
  expect(writesOf('MutatingPolicy', spec)).toEqual(['targets secrets update']);
});

test("an output's subresource needs permission also where the kind does not serve it", async () => {
  const served = {
    apiVersion: 'example.com/v1',
    group: 'example.com',
    version: 'v1',
    kind: 'Fence',
    plural: 'fences',
    subresources: [],
    verbs: ['create'],
  };
  const discovery = { select: async (selects) => [served].filter(selects) };
  const kind = { group: 'example.com', version: 'v1', kind: 'Fence', subresource: 'status' };
  expect(await accessesFor({ role: 'outputs', kind, verbs: ['create'] }, discovery)).toMatchObject([
    { verb: 'create', resource: 'fences/status' },
  ]);
});
