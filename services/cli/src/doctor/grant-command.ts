import { aggregationLabel, type Controller, type InstallNames } from '@reeve/install';
import { resourceName, type Access } from '@reeve/kube';

function roleFor(missing: Access[], install: string): { role: string; rule: string } {
  const [resource = ''] = missing.map(resourceName);
  const verbs = [...new Set(missing.map(({ verb }) => verb))].sort();
  const role = `${install}:${resource.replace('/', '-')}:${verbs.join('-')}`;
  return { role, rule: `--verb=${verbs.join()} --resource=${resource}` };
}

/** For one resource, so that following it grants no verb on another. */
export function grantCommand(missing: Access[], controller: Controller, install: string): string {
  const { role, rule } = roleFor(missing, install);
  return (
    `kubectl create clusterrole ${role} ${rule} && ` +
    `kubectl label clusterrole ${role} ${aggregationLabel(controller)}=true`
  );
}

/** The same, for one of the installation's ServiceAccounts in one namespace alone. */
export function localGrantCommand(missing: Access[], namespace: string, account: string, names: InstallNames): string {
  const { role, rule } = roleFor(missing, names.install);
  return (
    `kubectl -n ${namespace} create role ${role} ${rule} && ` +
    `kubectl -n ${namespace} create rolebinding ${role} --role=${role} --serviceaccount=${names.namespace}:${account}`
  );
}
