import { KubeClient, KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { explain } from '../write-errors.ts';
import { Rehearsal } from './rehearsal.ts';

const STORED = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name: 'a' }, data: { n: '1' } };
const REF = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'a' };

/** A server that holds `STORED`, and notes each request that is no read. */
function rehearse(serverDryRun, refusals = {}) {
  const sent = [];
  const send = async ({ method, path, body }) => {
    if (refusals[method]) throw new KubeError(403, { message: refusals[method] });
    if (method !== 'GET') sent.push(`${method} ${path}`);
    return structuredClone(body ?? (path.includes('?') ? { metadata: {}, items: [STORED] } : STORED));
  };
  const discovery = { resolve: async () => ({ apiVersion: 'v1', group: '', plural: 'configmaps', namespaced: true }) };
  const kube = new Rehearsal(new KubeClient({ send }, discovery), serverDryRun);
  kube.actFor({ policy: { kind: 'ClusterPolicy', name: 'p' } });
  return { kube, sent };
}

test.each([
  [false, []],
  [true, ['PUT /api/v1/namespaces/shop/configmaps/a?dryRun=All']],
])('later reads see each write, and with serverDryRun %s the server is sent %j', async (serverDryRun, expected) => {
  const { kube, sent } = rehearse(serverDryRun);
  const edited = { ...STORED, data: { n: '2' } };
  await kube.within({}).update(edited);
  expect([await kube.get(REF), await kube.list(REF)]).toEqual([edited, [edited]]);
  await kube.withOwnBudget().delete(edited);
  expect([await kube.get(REF), await kube.list(REF)]).toEqual([undefined, []]);
  expect(kube.changes).toMatchObject([{ before: STORED, after: undefined }]);
  expect(sent).toEqual(expected);
});

test("of a policy's posts, only a review reaches the server", async () => {
  const { kube, sent } = rehearse(true);
  const review = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  await kube.send({ method: 'POST', path: review, body: {} });
  for (const path of ['/api/v1/namespaces', `${review}/../../../../api/v1/namespaces`])
    await expect(kube.send({ method: 'POST', path, body: {} })).rejects.toThrow('a plan writes nothing');
  await expect(kube.mergePatch(REF, {})).rejects.toThrow('a plan writes nothing');
  expect(sent).toEqual([`POST ${review}`]);
});

test.each([
  ['GET', 'User "ada" cannot get resource "configmaps" in API group ""'],
  ['PUT', 'User "ada" cannot update resource "configmaps" in API group ""'],
  ['PUT', 'user "ada" is attempting to grant RBAC permissions not currently held'],
])('a refused %s is not put down to the workers: %s', async (method, refusal) => {
  const { kube } = rehearse(true, { [method]: refusal });
  expect(await kube.update(STORED).catch(explain)).toBe(
    `a plan runs with your permissions, not the workers': ${refusal}`,
  );
});

test('a 403 that is not about permissions is told as it came', async () => {
  const { kube } = rehearse(true, { PUT: 'exceeded quota: team' });
  expect(await kube.update(STORED).catch(explain)).toBe('exceeded quota: team');
});
