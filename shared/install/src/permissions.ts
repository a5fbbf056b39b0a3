import { CONSTRAINT_PROFILE, CONSTRAINT_REPORT, NOTIFICATION_POLICY, REEVE_GROUP, REPORT_GROUP } from '@reeve/api';
import { KYVERNO_LEASES, type KyvernoController } from './kyverno-leases.ts';
import type { InstallNames } from './names.ts';

export type PolicyRule = { apiGroups: string[]; resources: string[]; verbs: string[]; resourceNames?: string[] };

export type Controller = keyof InstallNames['serviceAccounts'];

export interface Permissions {
  cluster: PolicyRule[];
  /** In Reeve's own namespace. */
  own: PolicyRule[];
  /** Set for a controller that does not also get Kubernetes' `view` role. */
  withoutView?: true;
}

const READ = ['get', 'list', 'watch'];
/** Outputs are read and watched too, and the `view` role leaves some of their kinds out. */
const MAINTAIN = [...READ, 'create', 'update', 'patch', 'delete'];

const CEL_POLICIES = ['validating', 'mutating', 'generating', 'deleting', 'imagevalidating'].flatMap((verb) => [
  `${verb}policies`,
  `namespaced${verb}policies`,
]);

const NATIVE_POLICIES = ['validating', 'mutating'].flatMap((verb) => [
  `${verb}admissionpolicies`,
  `${verb}admissionpolicybindings`,
]);

const BACKGROUND_POLICIES = CEL_POLICIES.filter((plural) => /mutating|generating/.test(plural));
export const CLEANUP_POLICIES = ['clustercleanuppolicies', 'cleanuppolicies'];
export const DELETING_POLICIES = ['deletingpolicies', 'namespaceddeletingpolicies'];

const statusOf = (plural: string): string => `${plural}/status`;

/** Where the API server publishes the authority of client certificates. */
export const CLIENT_AUTHORITY = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: 'kube-system',
  name: 'extension-apiserver-authentication',
};

/** The groups in which constraints are looked for. A kind of any other group takes a labelled ClusterRole. */
export const POLICY_GROUPS = [
  'networking.k8s.io',
  'policy.networking.k8s.io',
  'policy',
  'admissionregistration.k8s.io',
  'cilium.io',
  'constraints.gatekeeper.sh',
  'security.istio.io',
  'networking.istio.io',
];

export const REPORT_RESOURCES = ['policyreports', 'clusterpolicyreports'];
export const WEBHOOK_RESOURCES = ['validatingwebhookconfigurations', 'mutatingwebhookconfigurations'];

export function allow(verbs: string[], group: string, resources: string[], resourceNames?: string[]): PolicyRule {
  return { apiGroups: [group], resources, verbs, ...(resourceNames && { resourceNames }) };
}

/** Kyverno may be installed in any namespace. */
export function kyvernoLeaseRule(controller: KyvernoController): PolicyRule {
  return allow(['list', 'watch'], 'coordination.k8s.io', ['leases'], [KYVERNO_LEASES[controller]]);
}

/** What each controller may do besides what Kubernetes' `view` role gives. This is the one source of Reeve's RBAC. */
export function permissionsOf(names: InstallNames): Record<Controller, Permissions> {
  const policies = [
    allow(READ, 'kyverno.io', [
      'clusterpolicies',
      'policies',
      ...CLEANUP_POLICIES,
      'policyexceptions',
      'globalcontextentries',
    ]),
    allow(READ, 'policies.kyverno.io', [...CEL_POLICIES, 'policyexceptions']),
  ];
  const definitions = allow(READ, 'apiextensions.k8s.io', ['customresourcedefinitions']);
  const leases = allow([...READ, 'create', 'update', 'delete'], 'coordination.k8s.io', ['leases']);
  const webhooks = WEBHOOK_RESOURCES;
  // Image policies name keys and pull Secrets that are kept beside Reeve.
  const imageSecrets = allow(['get'], '', ['secrets']);
  return {
    admission: {
      cluster: [
        ...policies,
        definitions,
        allow(['update'], 'kyverno.io', ['clusterpolicies/status', 'policies/status', 'globalcontextentries/status']),
        allow(['update'], 'policies.kyverno.io', CEL_POLICIES.map(statusOf)),
        allow([...READ, 'create'], 'admissionregistration.k8s.io', webhooks),
        allow(['update'], 'admissionregistration.k8s.io', webhooks, Object.values(names.webhookConfigurations)),
        allow(READ, 'rbac.authorization.k8s.io', ['roles', 'clusterroles', 'rolebindings', 'clusterrolebindings']),
        allow(['create'], 'authorization.k8s.io', ['subjectaccessreviews']),
        allow(['create'], 'events.k8s.io', ['events']),
      ],
      own: [
        leases,
        imageSecrets,
        // RBAC cannot confine `create` to a name.
        allow(['create'], '', ['secrets', 'configmaps']),
        allow([...READ, 'update'], '', ['secrets'], Object.values(names.secrets)),
        allow(['update'], '', ['configmaps'], [names.ruleLedger]),
      ],
    },
    reports: {
      cluster: [
        ...policies,
        definitions,
        allow(READ, 'admissionregistration.k8s.io', NATIVE_POLICIES),
        allow([...READ, 'create', 'update', 'delete'], REPORT_GROUP, REPORT_RESOURCES),
        allow(['create'], 'events.k8s.io', ['events']),
      ],
      own: [leases, imageSecrets],
    },
    // As in Kyverno, it may delete nothing until it is told that it may.
    cleanup: {
      withoutView: true,
      cluster: [
        kyvernoLeaseRule('cleanup'),
        allow(READ, 'kyverno.io', [...CLEANUP_POLICIES, 'policyexceptions', 'globalcontextentries']),
        allow(READ, 'policies.kyverno.io', [...DELETING_POLICIES, 'policyexceptions']),
        definitions,
        allow(['update'], 'kyverno.io', CLEANUP_POLICIES.map(statusOf)),
        allow(['update'], 'policies.kyverno.io', DELETING_POLICIES.map(statusOf)),
        allow(READ, '', ['namespaces', 'configmaps']),
        allow(['create'], 'authorization.k8s.io', ['selfsubjectaccessreviews', 'selfsubjectrulesreviews']),
        allow(['create'], 'events.k8s.io', ['events']),
      ],
      own: [leases],
    },
    constraints: {
      cluster: [
        ...policies,
        definitions,
        { apiGroups: POLICY_GROUPS, resources: ['*'], verbs: READ },
        allow(READ, REEVE_GROUP, [CONSTRAINT_PROFILE.plural, NOTIFICATION_POLICY.plural]),
        allow([...READ, 'create', 'update'], REEVE_GROUP, [CONSTRAINT_REPORT.plural]),
        allow(['create'], 'events.k8s.io', ['events']),
        allow(READ, 'rbac.authorization.k8s.io', ['rolebindings', 'clusterrolebindings']),
        allow(READ, 'scheduling.k8s.io', ['priorityclasses']),
        allow(['create'], 'authentication.k8s.io', ['tokenreviews']),
        allow(['create'], 'authorization.k8s.io', ['subjectaccessreviews']),
      ],
      // A NotificationPolicy may name any Secret here for its webhook's token.
      own: [allow(['get'], '', ['secrets']), leases],
    },
    background: {
      cluster: [
        kyvernoLeaseRule('background'),
        ...policies,
        definitions,
        allow(['create'], 'events.k8s.io', ['events']),
        // A status cannot be created or deleted, but the check of a rule that generates one asks for these verbs.
        allow(['get', 'create', 'update', 'delete'], 'kyverno.io', ['clusterpolicies', 'policies'].map(statusOf)),
        allow(['update'], 'policies.kyverno.io', BACKGROUND_POLICIES.map(statusOf)),
        allow(MAINTAIN, '', ['configmaps', 'resourcequotas', 'limitranges']),
        allow(MAINTAIN, 'networking.k8s.io', ['ingresses', 'ingressclasses', 'networkpolicies']),
        allow(MAINTAIN, 'rbac.authorization.k8s.io', ['roles', 'rolebindings']),
        allow(MAINTAIN, 'resource.k8s.io', ['resourceclaims', 'resourceclaimtemplates']),
      ],
      own: [
        leases,
        allow(['create'], '', ['secrets']),
        allow(['get'], '', ['secrets'], [names.secrets.requestKey]),
        allow(['list', 'create', 'delete'], 'kyverno.io', ['updaterequests']),
        allow(['update'], 'kyverno.io', ['updaterequests/status']),
      ],
    },
  };
}

/** A ClusterRole with this label, set to "true", widens the controller's permissions. */
export function aggregationLabel(controller: Controller): string {
  return `rbac.kyverno.io/aggregate-to-${controller}-controller`;
}
