import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConstraintIndex, Grants, Privacy, Workloads } from '../index.ts';

/** Every text in it that a stranger must not see holds `mark`. */
function constraint(mark, namespace?, more = {}) {
  return {
    uid: `uid/${mark}`,
    name: mark,
    namespace,
    source: { apiVersion: 'example.com/v1', kind: 'Fence', resource: 'fences', namespace, name: mark },
    part: mark,
    revision: '1',
    adapter: 'cilium',
    constraintType: 'NetworkEgress',
    effect: 'deny',
    severity: 'Critical',
    summary: `About ${mark}.`,
    remediationHint: `Mind ${mark}.`,
    particulars: `It names ${mark}-peer.`,
    ports: ['5672/TCP'],
    affectedNamespaces: [`${mark}-peer`],
    namespaceSelector: { matchLabels: { team: `${mark}-peer` } },
    resourceTargets: [],
    details: { cidrs: [`${mark}-peer`], allowedPorts: ['5672/TCP'] },
    tags: [],
    reach: {},
    ...more,
  };
}

const OWN = constraint('own', 'shop');
const CLUSTER_WIDE = constraint('wide');
const MESH_WIDE = constraint('foreign', 'foreign-root');

const inShop = (verb, resource) => (access) =>
  access.namespace === 'shop' && access.verb === verb && access.resource === resource;
const DEVELOPER = [inShop('list', 'pods')];
const NAMESPACE_ADMIN = [...DEVELOPER, inShop('create', 'rolebindings')];

function privacyUnder(rules, spec?) {
  const index = new ConstraintIndex();
  for (const name of ['shop', 'bank']) index.setNamespace(name, {});
  const reviews = { may: async (_, access) => rules.some((allows) => allows(access)) };
  const items = ['shop', 'bank'].map((namespace) => ({
    metadata: { namespace },
    roleRef: { name: 'view' },
    subjects: [{ kind: 'Group', name: 'team' }],
  }));
  const grants = new Grants(reviews, { pages: () => [{ items }] });
  const notificationPolicies = {
    all: () => (spec ? [{ name: 'default', spec: { platformAdminScope: {}, ...spec } }] : []),
  };
  const privacy = new Privacy({ index, workloads: new Workloads(0), notificationPolicies, grants });
  const viewer = privacy.viewerFor({ username: 'dev', groups: ['team'] });
  return { privacy, viewer, see: async (record) => (await (await viewer.enter('shop')).show([record]))[0] };
}

test('with no NotificationPolicy, the level follows RBAC', async () => {
  expect(await privacyUnder(DEVELOPER).see(OWN)).toMatchObject({
    name: 'own',
    detailLevel: 'summary',
    ports: undefined,
  });
  const detailed = await privacyUnder(NAMESPACE_ADMIN).see(OWN);
  expect(detailed).toMatchObject({ summary: 'About own.', detailLevel: 'detailed', ports: ['5672/TCP'] });
  expect(JSON.stringify(detailed)).not.toContain('peer');
  expect(JSON.stringify(await privacyUnder(NAMESPACE_ADMIN).see(CLUSTER_WIDE))).not.toMatch(/wide|5672/);

  const byName = privacyUnder([...DEVELOPER, ({ name, verb }) => name === 'wide' && verb === 'get']);
  expect(await byName.see(CLUSTER_WIDE)).toMatchObject({ detailLevel: 'full', details: CLUSTER_WIDE.details });
  expect(await byName.see(constraint('other'))).toMatchObject({ name: 'redacted' });
});

test('a cluster policy that objected is named, unless a NotificationPolicy hides it', async () => {
  const objection = (spec) =>
    privacyUnder([], spec).privacy.audienceOf('shop').showObjection(CLUSTER_WIDE, 'wide says no');
  expect(await objection(undefined)).toMatchObject({
    constraint: { name: 'wide', detailLevel: 'summary' },
    said: 'wide says no',
  });
  expect(JSON.stringify(await objection({ developerScope: {} }))).not.toContain('wide');
});

test("each of a scope's switches hides its part", async () => {
  const seen = (scope) =>
    privacyUnder([() => true], { developerScope: {}, platformAdminScope: { contact: 'ops', ...scope } }).see(OWN);
  expect(JSON.stringify(await seen({}))).toMatch(/NetworkEgress.*ops.*5672/);
  expect(JSON.stringify(await seen({ showAffectedPorts: false }))).not.toContain('5672');
  expect(JSON.stringify(await seen({ showConstraintName: 'none' }))).not.toMatch(/\bown\b/);
  expect(JSON.stringify(await seen({ showConstraintType: false }))).not.toMatch(/network|fence/i);
  expect(JSON.stringify(await seen({ showRemediationContact: false }))).not.toContain('ops');
});

test('no scope shows a tenant anything of another namespace', async () => {
  const scope = fc.record(
    {
      showConstraintType: fc.boolean(),
      showConstraintName: fc.constantFrom('none', 'same-namespace-only', 'all'),
      showAffectedPorts: fc.boolean(),
      maxDetailLevel: fc.constantFrom('summary', 'detailed', 'full'),
    },
    { requiredKeys: [] },
  );
  const check = async (developerScope) => {
    const { privacy, viewer } = privacyUnder(NAMESPACE_ADMIN, developerScope && { developerScope });
    for (const view of [privacy.audienceOf('shop'), await viewer.enter('shop')]) {
      const shown = [await view.show([CLUSTER_WIDE, MESH_WIDE]), await view.showObjection(MESH_WIDE, 'foreign')];
      expect(JSON.stringify(shown)).not.toMatch(/foreign|peer/);
    }
  };
  await fc.assert(fc.asyncProperty(fc.option(scope, { nil: undefined }), check), { seed: 22, numRuns: 150 });
});

test('hidden records are not in the order of their names', async () => {
  const records = [...'abcdefgh'].map((mark) => constraint(mark));
  const uids = (await privacyUnder([]).privacy.audienceOf('shop').show(records)).map(({ uid }) => uid);
  expect(uids).toEqual(uids.toSorted());
});

test('a caller enters only where they belong, whatever is bound to them', async () => {
  const { viewer } = privacyUnder(DEVELOPER);
  expect((await viewer.enterAll()).map(({ namespace }) => namespace)).toEqual(['shop']);
  await expect(viewer.enter('bank')).rejects.toMatchObject({ status: 403 });
  await expect(viewer.enter('')).rejects.toMatchObject({ status: 400 });
});
