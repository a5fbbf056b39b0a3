import { CONSTRAINT_REPORT, REEVE_GROUP, REPORT_GROUP, type KubeObject } from '@reeve/api';
import { ComponentRbac, RBAC } from './component-rbac.ts';
import { consoleRbac } from './console-rbac.ts';
import type { InstallNames } from './names.ts';
import {
  aggregationLabel,
  allow,
  permissionsOf,
  REPORT_RESOURCES,
  type Controller,
  type Permissions,
} from './permissions.ts';

function objectsOf(controller: Controller, permissions: Permissions, names: InstallNames): KubeObject[] {
  const { install } = names;
  const rbac = new ComponentRbac(names, `${controller}-controller`, names.serviceAccounts[controller]);
  const { labels } = rbac;
  const role = `${install}:${controller}-controller`;
  const component = {
    'app.kubernetes.io/component': `${controller}-controller`,
    'app.kubernetes.io/instance': install,
  };
  // The second selector takes in the core role, and the roles that users labelled for older releases of Kyverno.
  const clusterRoleSelectors = [{ matchLabels: { [aggregationLabel(controller)]: 'true' } }, { matchLabels: labels }];
  const kyvernoLabels = { ...labels, 'app.kubernetes.io/instance': 'kyverno', 'app.kubernetes.io/part-of': 'kyverno' };
  if (install !== 'kyverno') clusterRoleSelectors.push({ matchLabels: kyvernoLabels });
  return [
    rbac.serviceAccount(),
    rbac.object('ClusterRole', role, { aggregationRule: { clusterRoleSelectors } }, component),
    rbac.object('ClusterRole', `${role}:core`, { rules: permissions.cluster }),
    rbac.binding('ClusterRole', role),
    ...(permissions.withoutView ? [] : [rbac.binding('ClusterRole', 'view', `${role}:view`)]),
    rbac.object('Role', role, { rules: permissions.own }),
    rbac.binding('Role', role),
  ];
}

/** As with Kyverno, whoever has Kubernetes' `view` role in a namespace may read its reports. */
function reportViewerRole({ install }: InstallNames): KubeObject {
  const labels = { 'app.kubernetes.io/instance': install, [`${RBAC}/aggregate-to-view`]: 'true' };
  const read = ['get', 'list', 'watch'];
  const rules = [allow(read, REPORT_GROUP, REPORT_RESOURCES), allow(read, REEVE_GROUP, [CONSTRAINT_REPORT.plural])];
  return {
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRole',
    metadata: { name: `${install}:report-viewer`, labels },
    rules,
  };
}

/** The addresses are no secret, and each service signs its callers in. Without this no developer's command could find one. */
function endpointsReader({ install, namespace, endpoints }: InstallNames): KubeObject[] {
  const apiVersion = `${RBAC}/v1`;
  const metadata = { name: `${install}:endpoints`, namespace, labels: { 'app.kubernetes.io/instance': install } };
  const roleRef = { apiGroup: RBAC, kind: 'Role', name: metadata.name };
  const subjects = [{ apiGroup: RBAC, kind: 'Group', name: 'system:authenticated' }];
  return [
    { apiVersion, kind: 'Role', metadata, rules: [allow(['get'], '', ['configmaps'], [endpoints])] },
    { apiVersion, kind: 'RoleBinding', metadata: { ...metadata }, roleRef, subjects },
  ];
}

/** The ServiceAccounts, roles and bindings of an installation. */
export function rbacObjects(names: InstallNames): KubeObject[] {
  const permissions = permissionsOf(names);
  const controllers = Object.keys(permissions) as Controller[];
  return [
    ...controllers.flatMap((name) => objectsOf(name, permissions[name], names)),
    ...consoleRbac(names),
    ...endpointsReader(names),
    reportViewerRole(names),
  ];
}
