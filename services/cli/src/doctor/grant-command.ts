import { aggregationLabel, type Controller } from '@reeve/install';
import { resourceName, type Access } from '@reeve/kube';

/** For one resource, so that following it grants no verb on another. */
export function grantCommand(missing: Access[], controller: Controller, install: string): string {
  const [resource = ''] = missing.map(resourceName);
  const verbs = [...new Set(missing.map(({ verb }) => verb))].sort();
  const role = `${install}:${resource.replace('/', '-')}:${verbs.join('-')}`;
  return (
    `kubectl create clusterrole ${role} --verb=${verbs.join()} --resource=${resource} && ` +
    `kubectl label clusterrole ${role} ${aggregationLabel(controller)}=true`
  );
}
