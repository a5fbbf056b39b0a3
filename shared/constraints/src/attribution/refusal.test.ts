import { expect, test } from 'vitest';
import { attributeDenial, attributeRefusal } from './causes.ts';
import { readRefusal } from './refusal.ts';

const record = (adapter, kind, name, part?, details = {}) => ({
  uid: part ? `${kind}-${name}/${part}` : `${kind}-${name}`,
  adapter,
  source: { kind, name },
  part,
  details,
});

const CONSTRAINTS = [
  record('resourcequota', 'ResourceQuota', 'compute'),
  record('resourcequota', 'ResourceQuota', 'compute.old'),
  record('limitrange', 'LimitRange', 'small', '0', { type: 'Container', max: { cpu: '500m' }, min: { memory: '1Mi' } }),
  record('limitrange', 'LimitRange', 'large', '0', { type: 'Container', max: { cpu: '8' } }),
  record('limitrange', 'LimitRange', 'ratio', '0', { type: 'Pod', maxLimitRequestRatio: { cpu: '2' } }),
  record('podsecurity', 'Namespace', 'shop', 'enforce'),
  record('podsecurity', 'Namespace', 'shop', 'warn'),
  record('validatingadmissionpolicy', 'ValidatingAdmissionPolicy', 'replicas', 'prod'),
  record('validatingadmissionpolicy', 'ValidatingAdmissionPolicy', 'replicas', 'test'),
  record('webhookconfig', 'ValidatingWebhookConfiguration', 'vendor', 'scan.example.com'),
  record('webhookconfig', 'ValidatingWebhookConfiguration', 'gatekeeper', 'validation.gatekeeper.sh'),
  record('gatekeeper', 'K8sRequiredLabels', 'owner'),
  record('gatekeeper', 'K8sAllowedRepos', 'repos'),
  record('kyverno', 'ClusterPolicy', 'labels', 'team'),
  record('kyverno', 'ClusterPolicy', 'labels', 'cost: centre'),
  record('kyverno', 'ClusterPolicy', 'tags', 'latest'),
  record('kyverno', 'ValidatingPolicy', 'tags'),
  record('kyverno', 'NamespacedValidatingPolicy', 'tags'),
  record('kyverno', 'MutatingPolicy', 'sidecar'),
];

const FORBIDDEN = 'Error creating: pods "web-7d9c-x2k" is forbidden: ';
const denied = (webhook, message) => `admission webhook "${webhook}" denied the request: ${message}`;
const LISTING = denied(
  'validate.reeve.svc-fail',
  `

resource Pod/shop/web was blocked due to the following policies 

labels:
  'cost: centre': 'validation error: it''s missing'
  autogen-team: 'validation error: exceeded quota: compute, they
    said'
tags:
  latest: |-
    one: line
    and another
`,
);

const causesOf = (text) =>
  Object.fromEntries(attributeRefusal(text, CONSTRAINTS).map(({ constraint, reason }) => [constraint.uid, reason]));

test.each([
  [`${FORBIDDEN}exceeded quota: compute, requested: pods=1, used: pods=2, limited: pods=2`, ['ResourceQuota-compute']],
  [`${FORBIDDEN}failed quota: compute.old: must specify limits.cpu for: app`, ['ResourceQuota-compute.old']],
  [`${FORBIDDEN}status unknown for quota: compute, resources: pods`, ['ResourceQuota-compute']],
  [`${FORBIDDEN}maximum cpu usage per Container is 500m, but limit is 1`, ['LimitRange-small/0']],
  [`${FORBIDDEN}maximum cpu usage per Container is 8.  No limit is specified`, ['LimitRange-large/0']],
  [
    `${FORBIDDEN}[minimum memory usage per Container is 1Mi, but request is 1Ki, cpu max limit to request ratio per Pod is 2, but provided ratio is 4.000000]`,
    ['LimitRange-small/0', 'LimitRange-ratio/0'],
  ],
  [`${FORBIDDEN}violates PodSecurity "baseline:latest": privileged`, ['Namespace-shop/enforce']],
  [
    `${FORBIDDEN}ValidatingAdmissionPolicy 'replicas' with binding 'test' denied request: too many`,
    ['ValidatingAdmissionPolicy-replicas/test'],
  ],
  [denied('scan.example.com', 'no'), ['ValidatingWebhookConfiguration-vendor/scan.example.com']],
  [
    'Internal error occurred: failed calling webhook "scan.example.com": failed to call webhook: EOF',
    ['ValidatingWebhookConfiguration-vendor/scan.example.com'],
  ],
  [
    denied('validation.gatekeeper.sh', '[owner] you must provide labels\n[denied by repos] bad repo'),
    ['K8sRequiredLabels-owner', 'K8sAllowedRepos-repos'],
  ],
  [denied('vpol.validate.reeve.svc-fail', 'Policy tags failed: no latest'), ['ValidatingPolicy-tags']],
  [denied('nvpol.validate.kyverno.svc-fail', 'Policy tags error: no such key'), ['NamespacedValidatingPolicy-tags']],
  [
    denied('mpol.validate.reeve.svc-fail', 'Resource: shop/web, Kind: Pod, Errors: [Policy sidecar: no such key]'),
    ['MutatingPolicy-sidecar'],
  ],
  [
    denied(
      'mutate.reeve.svc-fail',
      'mutation policy labels error: failed to apply policy labels rules [team: bad patch]',
    ),
    ['ClusterPolicy-labels/team'],
  ],
])('%s', (text, uids) => {
  expect(Object.keys(causesOf(text))).toEqual(uids);
});

test.each([
  'dial tcp 10.0.0.1:5432: i/o timeout',
  `${FORBIDDEN}exceeded quota: gone, requested: pods=1`,
  `${FORBIDDEN}maximum cpu usage per Pod is 500m, but limit is 1`,
  'Warning: would violate PodSecurity "restricted:latest": privileged',
  `${FORBIDDEN}ValidatingAdmissionPolicy 'replicas' denied request: which binding?`,
  denied('other.example.com', 'exceeded quota: compute, requested: pods=1'),
  denied('other.example.com', 'Policy tags failed: no'),
])('blames nothing for: %s', (text) => {
  expect(causesOf(text)).toEqual({});
});

test('gives each rule of a classic denial its own words, and takes no message for a refusal of its own', () => {
  const expected = {
    'ClusterPolicy-labels/cost: centre': "validation error: it's missing",
    'ClusterPolicy-labels/team': 'validation error: exceeded quota: compute, they said',
    'ClusterPolicy-tags/latest': 'one: line and another',
  };
  expect(causesOf(LISTING)).toEqual(expected);
  expect(causesOf(JSON.stringify(LISTING).slice(1, -1))).toEqual(expected);
});

test('finds the first rule of a denial that has lost its line ends', () => {
  const text = LISTING.replace(/ {2}'cost.*\n/, '').replace(/\s+/g, ' ');
  expect(Object.keys(causesOf(text))).toEqual(['ClusterPolicy-labels/team']);
});

test('says what the text names, whether or not that exists', () => {
  expect(readRefusal('exceeded quota: gone, requested: pods=1')).toMatchObject([{ by: 'quota', name: 'gone' }]);
});

test('joins a recorded denial by UID, and an autogen rule to the one that it was made from', () => {
  const causes = [
    { policy: { uid: 'ClusterPolicy-labels' }, rule: 'autogen-team', madeFrom: 'team', message: 'a' },
    { policy: { uid: 'ValidatingPolicy-tags' }, rule: '', message: 'b' },
    { policy: { uid: 'a-predecessor' }, rule: 'latest', message: 'c' },
  ];
  expect(attributeDenial({ causes }, CONSTRAINTS).map(({ constraint, reason }) => [constraint.uid, reason])).toEqual([
    ['ClusterPolicy-labels/team', 'a'],
    ['ValidatingPolicy-tags', 'b'],
  ]);
});
