import { CONSTRAINT_REPORT, type KubeObject } from '@reeve/api';
import type { InstallNames } from '@reeve/install';

const WITH_SUBRESOURCES = ['Node', 'APIService', 'ReplicaSet'];
const ALONE = ['Event', 'TokenReview', 'SubjectAccessReview', 'SelfSubjectAccessReview', 'Binding', 'Pod/binding'];
const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease'];

/** What Kyverno's chart keeps from policies: busy or vital kinds, the system's namespaces, and the install itself. Reeve adds its ConstraintReports. */
export function defaultResourceFilters({ install, namespace }: InstallNames): string[] {
  const kinds = [...ALONE, CONSTRAINT_REPORT.kind, ...WITH_SUBRESOURCES.flatMap((kind) => [kind, `${kind}/?*`])];
  return [
    ...kinds.map((kind) => `[${kind},*,*]`),
    ...[...SYSTEM_NAMESPACES, namespace].map((name) => `[*/*,${name},*]`),
    ...['ClusterRole', 'ClusterRoleBinding'].map((kind) => `[${kind},*,${install}:*]`),
  ];
}

/** What `reeve dev` installs, and what holds while there is no ConfigMap. */
export function defaultConfigMap(names: InstallNames): KubeObject & { data: Record<string, string> } {
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: names.namespace, name: names.configMap },
    data: {
      resourceFilters: defaultResourceFilters(names).join(' '),
      excludeGroups: 'system:nodes',
      defaultRegistry: 'docker.io',
      enableDefaultRegistryMutation: 'true',
      generateSuccessEvents: 'false',
      // Without it, AKS rewrites the webhooks' namespace selector, and the two would undo each other for ever.
      webhookAnnotations: JSON.stringify({ 'admissions.enforcer/disabled': 'true' }),
    },
  };
}
