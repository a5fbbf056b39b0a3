import { REPORT_GROUP, type KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { ComponentRbac } from './component-rbac.ts';
import type { InstallNames } from './names.ts';
import {
  allow,
  CLEANUP_POLICIES,
  CLIENT_AUTHORITY,
  DELETING_POLICIES,
  kyvernoLeaseRule,
  REPORT_RESOURCES,
  type Permissions,
  type PolicyRule,
} from './permissions.ts';

/** The console shows a request to whoever may `list` this in its trigger's namespace, and retries it for whoever may `update`. */
export const CONSOLE_RESOURCE = { group: 'kyverno.io', resource: 'updaterequests' };

export function consolePermissions({ pauses }: InstallNames): Permissions {
  const cluster: PolicyRule[] = [
    { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
    { apiGroups: [REPORT_GROUP], resources: REPORT_RESOURCES, verbs: ['list'] },
    { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
    { apiGroups: [''], resources: ['configmaps'], resourceNames: [CLIENT_AUTHORITY.name], verbs: ['get'] },
    kyvernoLeaseRule('background'),
    kyvernoLeaseRule('cleanup'),
    allow(['list', 'watch'], 'apiextensions.k8s.io', ['customresourcedefinitions']),
    allow(['list', 'watch'], 'kyverno.io', CLEANUP_POLICIES),
    allow(['list', 'watch'], 'policies.kyverno.io', DELETING_POLICIES),
  ];
  const own: PolicyRule[] = [
    allow(['list', 'watch'], 'coordination.k8s.io', ['leases']),
    allow(['list', 'watch'], '', ['configmaps'], [pauses]),
  ];
  return { cluster, own };
}

/** The console's ServiceAccount and its roles, and the roles to bind to the console's users. */
export function consoleRbac(installed: InstallNames): KubeObject[] {
  const { install, endpoints, console: names } = installed;
  const role = `${install}:console`;
  const rbac = new ComponentRbac(installed, 'console', names.serviceAccount);
  // What `reeve console` needs to find the console, and to forward a port to it.
  const access: PolicyRule[] = [
    { apiGroups: [''], resources: ['configmaps'], resourceNames: [endpoints], verbs: ['get'] },
    { apiGroups: [''], resources: ['services'], verbs: ['get'] },
    { apiGroups: [''], resources: ['pods'], verbs: ['list'] },
    { apiGroups: [''], resources: ['pods/portforward'], verbs: ['get', 'create'] },
  ];
  const onRequests = (...verbs: string[]): JsonObject => ({
    rules: [{ apiGroups: [CONSOLE_RESOURCE.group], resources: [CONSOLE_RESOURCE.resource], verbs }],
  });
  return [
    ...rbac.accountWith(role, consolePermissions(installed)),
    rbac.object('Role', `${role}-access`, { rules: access }),
    rbac.object('ClusterRole', names.viewerRole, onRequests('list')),
    rbac.object('ClusterRole', names.operatorRole, onRequests('list', 'update')),
  ];
}
