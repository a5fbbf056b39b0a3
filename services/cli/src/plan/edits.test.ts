import { expect, test } from 'vitest';
import { readWishes, stageEdits } from './edits.ts';

/** A cluster whose one policy is the GeneratingPolicy `quota`. */
const kube = {
  get: async () => undefined,
  list: async ({ kind, name }) => (kind === 'GeneratingPolicy' && name === 'quota' ? [{ metadata: { name } }] : []),
  suppose: () => undefined,
};

test.each([
  ['absent', 'there is no ClusterPolicy absent'],
  ['quota', 'there is no ClusterPolicy quota; write gpol:quota for GeneratingPolicy quota'],
  ['absent.yaml', 'there is no ClusterPolicy absent.yaml, and no such file'],
])('--delete %s says: %s', async (text, message) => {
  await expect(stageEdits(readWishes([], [text], 'default'), kube)).rejects.toMatchObject({ message });
});

test('a policy is planned only under a name that the API server takes', async () => {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression: 'true' }] };
  const stage = (name) => {
    const object = { apiVersion: 'policies.kyverno.io/v1', kind: 'ValidatingPolicy', metadata: { name }, spec };
    return stageEdits({ apply: [{ file: 'a.yaml', object }], exceptions: [], remove: [] }, kube);
  };
  expect(await stage('team.quota')).toMatchObject([{ ref: { name: 'team.quota' } }]);
  await expect(stage('Team_Quota')).rejects.toThrow(
    'a.yaml: the API server would refuse ValidatingPolicy Team_Quota: metadata.name: a lowercase RFC 1123 subdomain',
  );
});
