import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '@reeve/api';
import { aggregationLabel } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';
import { celPolicy, matching } from '../harness/cel-policies.ts';
import { CEL, CLASSIC, type Family } from '../harness/families.ts';
import { CONFIG_MAP, configMap, namespace, numbered } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy, copyValue, labelledFor } from '../harness/policies.ts';
import { until } from '../harness/until.ts';
import { NAMESPACE, SOURCES_NAMESPACE } from './evidence.ts';

export const TARGETS = numbered('target', 16);
/** The sorts that the enforced policy covers. The others meet only webhooks under `Ignore`. */
export const GUARDED_SORTS = ['sync', 'clone', 'once', 'patch'];

const HAS_TRIGGER_LABEL = { matchExpressions: [{ key: 'trigger', operator: 'Exists' }] };
const selecting = (selector: object) => ({ any: [{ resources: { kinds: ['ConfigMap'], selector: { ...selector } } }] });

export function synchronisedPolicy(name: 'sync' | 'sync-cel', edition: number): KubeObject {
  const family = name === 'sync' ? CLASSIC : CEL;
  const data = { value: family.field('data.value'), setting: family.setting('value'), edition: `edition-${edition}` };
  const settings = { namespace: SOURCES_NAMESPACE, name: 'settings' };
  return family.policy(name, { synchronize: true, settings, outputs: [{ data }] });
}

function oneOffPolicy(name: string, family: Family): KubeObject {
  const value = family.field('data.value');
  return family.policy(name, { operations: ['CREATE'], outputs: [{ name: `mark-${value}`, data: { value } }] });
}

const POLICIES = [
  synchronisedPolicy('sync', 0),
  synchronisedPolicy('sync-cel', 0),
  clusterPolicy('clone', [
    copyValue({ synchronize: true, data: undefined, clone: { namespace: SOURCES_NAMESPACE, name: 'source' } }),
  ]),
  oneOffPolicy('once', CLASSIC),
  oneOffPolicy('once-cel', CEL),
  clusterPolicy('patch', [
    {
      match: labelledFor('patch', 'ConfigMap', ['CREATE']),
      mutate: {
        targets: [{ ...CONFIG_MAP, namespace: NAMESPACE, name: CLASSIC.field('data.target') }],
        patchStrategicMerge: { data: { [CLASSIC.field('data.value')]: 'seen' } },
      },
    },
  ]),
  clusterPolicy('refuse-bad', [
    {
      match: selecting({ matchExpressions: [{ key: 'trigger', operator: 'In', values: GUARDED_SORTS }] }),
      validate: { failureAction: 'Enforce', allowExistingViolations: false, pattern: { data: { value: '!bad*' } } },
    },
  ]),
  clusterPolicy(
    'audit',
    [{ match: selecting(HAS_TRIGGER_LABEL), validate: { pattern: { data: { value: '*0 | *2 | *4 | *6 | *8' } } } }],
    { webhookConfiguration: { failurePolicy: 'Ignore' } },
  ),
  celPolicy('ValidatingPolicy', 'audit-cel', {
    matchConstraints: { ...matching('configmaps'), objectSelector: HAS_TRIGGER_LABEL },
    failurePolicy: 'Ignore',
    validationActions: ['Audit'],
    validations: [{ expression: 'object.data.value.matches("[02468]$")' }],
  }),
];

/** Makes the policies, and what they read and patch. Resolves once a trigger is newer than every rule. */
export async function setUpPolicies(kube: KubeClient): Promise<void> {
  const cleanupRole = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'clean-up-configmaps', labels: { [aggregationLabel('cleanup')]: 'true' } },
    rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list', 'watch', 'delete'] }],
  };
  const objects = [
    cleanupRole,
    ...[NAMESPACE, SOURCES_NAMESPACE].map((name) => namespace(name)),
    ...['settings', 'source'].map((name) => configMap(SOURCES_NAMESPACE, name, { value: 'first' })),
    ...TARGETS.map((name) => configMap(NAMESPACE, name)),
  ];
  for (const object of objects) await kube.create(object);
  // On a busy machine, the webhook that checks a policy can be late.
  const apply = (policy: KubeObject) => applyPolicy({ kube }, policy).then(() => true);
  await Promise.all(POLICIES.map((policy) => until('a policy', () => apply(policy), 120_000)));
  // A creationTimestamp counts whole seconds.
  await sleep(2_000);
}
