import { customResourceDefinitions, refOf, type KubeObject } from '@reeve/api';
import type { InstallNames } from './names.ts';
import { NATS_USERS } from './nats-users.ts';
import { allow, WEBHOOK_RESOURCES, type PolicyRule } from './permissions.ts';

const RBAC = 'rbac.authorization.k8s.io';

/** A command that the chart runs as a Job, under a ServiceAccount of the same name. */
export interface InstallJob {
  name: string;
  rbac: KubeObject[];
}

function job(
  command: string,
  names: InstallNames,
  roles: { ClusterRole: PolicyRule[]; Role?: PolicyRule[] },
): InstallJob {
  const { install, namespace } = names;
  const name = `${install}-${command}`;
  const subjects = [{ kind: 'ServiceAccount', name, namespace }];
  const rbac = Object.entries(roles).flatMap(([kind, rules]) => {
    const metadata = { name: `${install}:${command}`, ...(kind === 'Role' && { namespace }) };
    const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
    return [
      { apiVersion: `${RBAC}/v1`, kind, metadata, rules },
      { apiVersion: `${RBAC}/v1`, kind: `${kind}Binding`, metadata, roleRef, subjects },
    ];
  });
  return { name, rbac: [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } }, ...rbac] };
}

/** `reeve setup` and `reeve unregister` need what no service may do. RBAC cannot confine `create` to a name. */
export function installJobs(names: InstallNames): Record<'setup' | 'unregister', InstallJob> {
  const definitions = ['apiextensions.k8s.io', ['customresourcedefinitions']] as [string, string[]];
  const ownDefinitions = customResourceDefinitions().map((definition) => refOf(definition).name);
  const natsSecrets = [names.nats.tlsSecret, ...NATS_USERS.map(names.natsSecret)];
  const webhooks = Object.values(names.webhookConfigurations);
  return {
    setup: job('setup', names, {
      ClusterRole: [allow(['create'], ...definitions), allow(['get', 'update'], ...definitions, ownDefinitions)],
      Role: [allow(['create'], '', ['secrets']), allow(['get', 'update'], '', ['secrets'], natsSecrets)],
    }),
    unregister: job('unregister', names, {
      ClusterRole: [
        allow(['get', 'delete'], RBAC, ['clusterroles'], [names.webhookOwner]),
        allow(['get', 'delete'], 'admissionregistration.k8s.io', WEBHOOK_RESOURCES, webhooks),
      ],
    }),
  };
}
