import type { KubeObject, ObjectRef } from '@reeve/api';
import { ComponentRbac } from './component-rbac.ts';
import type { InstallNames } from './names.ts';
import { allow, WEBHOOK_RESOURCES, type Permissions } from './permissions.ts';

const REGISTRATION = 'admissionregistration.k8s.io';

/** No Secrets, since a review travels over NATS. */
export const ADVISED_RESOURCES: Readonly<Record<string, string[]>> = {
  '': ['pods', 'services', 'configmaps'],
  apps: ['deployments', 'statefulsets', 'daemonsets', 'replicasets'],
  batch: ['jobs', 'cronjobs'],
};

export function advisoryRegistrationRef({ advisory }: InstallNames): ObjectRef {
  const name = advisory.webhookConfigurations.advisory;
  return { apiVersion: `${REGISTRATION}/v1`, kind: 'ValidatingWebhookConfiguration', name };
}

/** It has no CA and no path: the webhook's leader keeps those. */
export function advisoryRegistration(names: InstallNames): KubeObject {
  const { namespace, install, advisory } = names;
  const { apiVersion, kind, name } = advisoryRegistrationRef(names);
  const exempt = ['kube-system', 'kube-public', 'kube-node-lease', namespace];
  const webhook = {
    name: `advisory.${install}.svc`,
    admissionReviewVersions: ['v1'],
    clientConfig: { service: { namespace, name: advisory.service, port: 443 } },
    failurePolicy: 'Ignore',
    sideEffects: 'NoneOnDryRun',
    timeoutSeconds: 5,
    namespaceSelector: {
      matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: exempt }],
    },
    rules: Object.entries(ADVISED_RESOURCES).map(([group, resources]) => ({
      apiGroups: [group],
      apiVersions: ['v1'],
      operations: ['CREATE', 'UPDATE'],
      resources,
    })),
  };
  // Without the annotation, AKS rewrites the namespace selector.
  const metadata = { name, annotations: { 'admissions.enforcer/disabled': 'true' } };
  return { apiVersion, kind, metadata, webhooks: [webhook] };
}

function advisoryPermissions({ advisory }: InstallNames): Permissions {
  return {
    cluster: [
      allow(['list', 'watch'], REGISTRATION, WEBHOOK_RESOURCES),
      allow(
        ['get', 'update'],
        REGISTRATION,
        ['validatingwebhookconfigurations'],
        Object.values(advisory.webhookConfigurations),
      ),
    ],
    own: [
      // RBAC cannot confine `create` to a name.
      allow(['create'], 'coordination.k8s.io', ['leases']),
      allow(['get', 'update', 'delete'], 'coordination.k8s.io', ['leases'], [advisory.lease]),
      allow(['create'], '', ['secrets']),
      allow(['get', 'list', 'watch', 'update'], '', ['secrets'], Object.values(advisory.secrets)),
    ],
  };
}

/** The advisory webhook's ServiceAccount and roles. They are installed only with it. */
export function advisoryRbac(names: InstallNames): KubeObject[] {
  const rbac = new ComponentRbac(names, 'advisory', names.advisory.serviceAccount);
  return rbac.accountWith(`${names.install}:advisory`, advisoryPermissions(names));
}
