import { describe, expect, test } from 'vitest';
import { read } from './scene.test-support.ts';

const inShop = { metadata: { namespace: 'shop' } };
const EVERYWHERE = ['shop', 'shop-test', 'bank', 'kube-system', 'istio-system'];
const WEB = { matchLabels: { app: 'web' } };
const GOLD = { matchLabels: { tier: 'gold' } };

describe('NetworkPolicy', () => {
  test('gives a record of its own to each direction', () => {
    const ports = [{ port: 5672 }, { port: 8000, endPort: 9000, protocol: 'UDP' }];
    const egress = [{ to: [{ ipBlock: { cidr: '10.0.0.0/8' } }], ports }];
    const { records, places, selects } = read('NetworkPolicy', { ...inShop, spec: { podSelector: WEB, egress } });
    expect(records).toMatchObject([
      { uid: 'uid/ingress', constraintType: 'NetworkIngress', details: { deniesAll: true } },
      {
        uid: 'uid/egress',
        ports: ['5672/TCP', '8000-9000/UDP'],
        details: { deniesAll: false, allowsAllPorts: false, allowedCIDRs: ['10.0.0.0/8'] },
      },
    ]);
    expect([places, selects({ app: 'web' }), selects({ app: 'db' })]).toEqual([['shop'], true, false]);
  });

  test('a malformed selector takes nothing', () => {
    const podSelector = { matchExpressions: [{ key: 'app', operator: 'NotIn' }] };
    expect(read('NetworkPolicy', { ...inShop, spec: { podSelector } }).selects({})).toBe(false);
  });
});

describe('ResourceQuota', () => {
  const quota = (hard, used) => read('ResourceQuota', { ...inShop, spec: { hard }, status: { used } }).records;

  test.for([
    ['290m', 29, 'Info'],
    ['749m', 74, 'Info'],
    ['750m', 75, 'Warning'],
    ['0.9', 90, 'Critical'],
  ])('%s of a core is %i percent: %s', ([cpu, percentUsed, severity]) => {
    expect(quota({ memory: '1Gi', cpu: '1' }, { cpu, memory: '256Mi' })).toMatchObject([
      { severity, metrics: { cpu: { percentUsed, unit: 'cores' }, memory: { percentUsed: 25, unit: 'bytes' } } },
    ]);
  });

  test('usage is no new revision, and a new limit is', () => {
    const revision = (hard, used) => quota({ pods: hard }, { pods: used })[0].revision;
    expect(revision('4', '1')).toBe(revision('4', '2'));
    expect(revision('4', '1')).not.toBe(revision('5', '1'));
  });

  test('has no record without limits, and cannot be read with a wrong one', () => {
    expect(quota(undefined)).toEqual([]);
    expect(() => quota({ cpu: 'lots' })).toThrow('"lots" is not a quantity');
  });
});

test('a LimitRange has a record for each entry', () => {
  const limits = [{ type: 'Pod', max: { cpu: '2' } }, { type: 'Container' }];
  expect(read('LimitRange', { ...inShop, spec: { limits } }).records).toMatchObject([
    { name: 'it-Pod-0', summary: 'Each Pod has at most 2 cpu.' },
    { name: 'it-Container-1' },
  ]);
});

test('Pod Security labels give a record for each mode that restricts', () => {
  const levels = { enforce: 'baseline', warn: 'privileged', audit: 'restricted' };
  const labels = Object.fromEntries(
    Object.entries(levels).map(([mode, level]) => [`pod-security.kubernetes.io/${mode}`, level]),
  );
  const { records, places } = read('Namespace', { metadata: { name: 'bank', labels } });
  expect(records).toMatchObject([
    { part: 'enforce', severity: 'Critical', namespace: 'bank' },
    { part: 'audit', severity: 'Info' },
  ]);
  expect(places).toEqual(['bank']);
});

const creating = (group, plural) => [
  { apiGroups: [group], apiVersions: ['*'], resources: [plural], operations: ['CREATE'] },
];

describe('webhooks', () => {
  const hook = (fields, metadata?) =>
    read('ValidatingWebhookConfiguration', {
      metadata,
      webhooks: [{ name: 'a.b.c', rules: creating('', 'pods'), ...fields }],
    });

  test('apply where their selectors and rules say', () => {
    const { records, places, selects } = hook({ namespaceSelector: GOLD, objectSelector: WEB });
    expect(records).toMatchObject([{ name: 'it-a.b.c', effect: 'intercept', severity: 'Warning' }]);
    expect([places, selects({ app: 'web' }), selects({})]).toEqual([['shop'], true, false]);
    expect(hook({ rules: [] }).places).toEqual([]);
    expect(hook({ rules: creating('storage.k8s.io', 'storageclasses') }).places).toEqual([]);
  });

  test("Reeve's own are left out, and one that is only named like them is not", () => {
    expect(hook({}, { name: 'reeve-resource-validating-webhook-cfg' }).records).toEqual([]);
    expect(hook({ clientConfig: { service: { namespace: 'reeve' } } }).records).toEqual([]);
    expect(hook({ failurePolicy: 'Ignore' }, { name: 'reeves-cafe' }).records).toMatchObject([{ severity: 'Info' }]);
  });
});

test('a ValidatingAdmissionPolicy applies through each binding, where both match', () => {
  const spec = { matchConstraints: { resourceRules: creating('apps', 'deployments') } };
  const bindings = [
    { metadata: { name: 'gold' }, spec: { validationActions: ['Deny'], matchResources: { namespaceSelector: GOLD } } },
    { metadata: { name: 'all' }, spec: { validationActions: ['Audit'] } },
    { metadata: { name: 'apart' }, spec: { matchResources: { resourceRules: creating('', 'pods') } } },
  ];
  const { index } = read('ValidatingAdmissionPolicy', { spec }, { bindings });
  expect(index.inNamespace('shop')).toMatchObject([{ part: 'gold', effect: 'deny' }, { part: 'all' }]);
  expect(index.inNamespace('bank')).toMatchObject([{ part: 'all', effect: 'audit' }]);
  expect(read('ValidatingAdmissionPolicy', { spec }).records).toEqual([]);
});

describe('Gatekeeper', () => {
  test('applies its namespaces, exclusions, kinds and selector', () => {
    const kinds = [{ apiGroups: [''], kinds: ['Pod'] }];
    const match = { kinds, namespaces: ['shop*', 'bank'], excludedNamespaces: ['*-test'], labelSelector: WEB };
    const { records, places, selects } = read('NeedsOwner', { spec: { match } });
    expect(records).toMatchObject([{ resourceTargets: [{ apiGroups: [''], resources: ['pods'] }] }]);
    expect([places, selects({ app: 'web' }), selects({})]).toEqual([['shop', 'bank'], true, false]);
  });

  const scoped = (point) => ({
    enforcementAction: 'scoped',
    scopedEnforcementActions: [{ action: 'deny', enforcementPoints: [{ name: point }] }],
  });
  test.for([
    [undefined, 'deny'],
    [{ enforcementAction: 'novel' }, 'deny'],
    [{ enforcementAction: 'warn' }, 'warn'],
    [{ enforcementAction: 'dryrun' }, 'audit'],
    [scoped('validation.gatekeeper.sh'), 'deny'],
    [scoped('audit.gatekeeper.sh'), 'audit'],
  ])('%j is to %s', ([spec, effect]) => expect(read('NeedsOwner', { spec }).records).toMatchObject([{ effect }]));
});

describe('Cilium', () => {
  test('reads spec and specs, each direction apart', () => {
    const toPorts = [{ ports: [{ port: '443', protocol: 'TCP' }], rules: { http: [] } }];
    const spec = {
      ingressDeny: [{ fromEntities: ['world'] }],
      egress: [{ toFQDNs: [{ matchName: 'example.com' }], toPorts }],
    };
    expect(read('CiliumNetworkPolicy', { ...inShop, spec, specs: [{}, { egress: [{}] }] }).records).toMatchObject([
      { part: 'ingress', severity: 'Critical', details: { entities: ['world'] } },
      {
        part: 'egress',
        effect: 'restrict',
        ports: ['443/TCP'],
        details: { fqdns: ['example.com'], l7Types: ['http'] },
      },
      { part: 'ingress-0', effect: 'deny' },
      { part: 'egress-1', details: { allowsAllPorts: false } },
    ]);
  });

  test("tells a namespace's labels from a Pod's", () => {
    const selecting = (matchLabels) =>
      read('CiliumClusterwideNetworkPolicy', { spec: { endpointSelector: { matchLabels } } });
    const { places, selects } = selecting({ 'k8s:app': 'web', 'k8s:io.cilium.k8s.namespace.labels.tier': 'gold' });
    expect([places, selects({ app: 'web' }), selects({})]).toEqual([['shop'], true, false]);
    expect(selecting({ 'io.kubernetes.pod.namespace': 'bank' }).places).toEqual(['bank']);
    expect(selecting({ 'reserved:health': '' }).selects({})).toBe(false);
    expect(read('CiliumClusterwideNetworkPolicy', { spec: { nodeSelector: {} } }).places).toEqual([]);
  });
});

describe('Istio', () => {
  const inRoot = { metadata: { namespace: 'istio-system' } };

  test('a policy in the root namespace is mesh-wide, as far as its kind allows', () => {
    const strict = read('PeerAuthentication', { ...inRoot, spec: { mtls: { mode: 'STRICT' } } });
    expect(strict.records).toMatchObject([{ effect: 'require', details: { scope: 'mesh-wide' } }]);
    expect(strict.places).toEqual(EVERYWHERE);
    expect(read('PeerAuthentication', { ...inRoot, spec: { selector: WEB } }).places).toEqual(['istio-system']);
    expect(read('AuthorizationPolicy', { ...inRoot, spec: { selector: WEB } }).places).toEqual(EVERYWHERE);
    expect(read('Sidecar', { ...inShop, spec: {} }).places).toEqual(['shop']);
  });

  test('who and what a rule names stays out of the summary', () => {
    const rules = [{ from: [{ source: { namespaces: ['bank'] } }], to: [{ operation: { ports: ['81'] } }] }];
    const [record] = read('AuthorizationPolicy', { ...inShop, spec: { action: 'DENY', rules } }).records;
    expect(record).toMatchObject({
      severity: 'Critical',
      particulars: 'It names the namespaces bank.',
      ports: ['81/TCP'],
    });
    expect(record.summary).not.toMatch(/bank|81/);
  });
});

test('for any other kind, annotations come before the profile, and that before the defaults', () => {
  const spec = {
    selector: { app: 'db' },
    at: { pods: WEB },
    namespaceSelector: GOLD,
    says: 'From a path.',
    then: 'Deny',
  };
  const fieldPaths = {
    selectorPath: 'spec.at.pods',
    summaryPath: 'spec.says',
    effectPath: 'spec.then',
    namespaceSelectorPath: 'spec.no',
  };
  const profiles = [
    { gvr: { group: 'example.com', resource: 'fencepolicies' }, enabled: true, severity: 'Warning', fieldPaths },
  ];
  const plain = read('FencePolicy', { spec });
  expect(plain.records).toMatchObject([{ constraintType: 'Unknown', effect: 'unknown', severity: 'Info' }]);
  expect([plain.selects({ app: 'db' }), plain.selects({ app: 'web' })]).toEqual([true, false]);

  const steered = read('FencePolicy', { spec }, { profiles });
  expect(steered.records).toMatchObject([{ effect: 'deny', severity: 'Warning', summary: 'From a path.' }]);
  expect([steered.places, steered.selects({ app: 'web' })]).toEqual([['shop'], true]);

  const annotations = {
    'reeve.dev/summary': 'Mine.',
    'reeve.dev/severity': 'critical',
    'reeve.dev/constraint-type': 'Admission',
  };
  expect(read('FencePolicy', { metadata: { annotations }, spec }, { profiles }).records).toMatchObject([
    { summary: 'Mine.', severity: 'Critical', constraintType: 'Admission' },
  ]);
});
