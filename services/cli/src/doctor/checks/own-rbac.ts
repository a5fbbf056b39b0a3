import { consolePermissions, permissionsOf, type Controller, type PolicyRule } from '@reeve/install';
import { isJsonObject } from '@reeve/json';
import { AccountAccess, describeAccess, type Access } from '@reeve/kube';
import { fault, type Check } from '../check.ts';
import { sharedAccount } from '../deployments.ts';

function accessesOf({ apiGroups, resources, verbs, resourceNames }: PolicyRule, namespace?: string): Access[] {
  return apiGroups.flatMap((group) =>
    resources.flatMap((resource) =>
      verbs.flatMap((verb) =>
        (resourceNames ?? [undefined]).map((name) => ({ verb, group, resource, namespace, name })),
      ),
    ),
  );
}

export const ownRbac: Check = {
  name: 'own-rbac',
  async *run(patient) {
    const { kube, names } = patient;
    const permissions = permissionsOf(names);
    const accounts = new Map(
      (Object.keys(permissions) as Controller[]).map((each) => [names.serviceAccounts[each], permissions[each]]),
    );
    // The console can be switched off, and then has no endpoint.
    const endpoints = await kube.get({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      namespace: names.namespace,
      name: names.endpoints,
    });
    if (isJsonObject(endpoints?.data) && endpoints.data.console)
      accounts.set(names.console.serviceAccount, consolePermissions(names));

    const shared = await sharedAccount(patient);

    let asked = 0;
    for (const [usual, { cluster, own }] of accounts) {
      const account = shared ?? usual;
      const wanted = [
        ...cluster.flatMap((rule) => accessesOf(rule)),
        ...own.flatMap((rule) => accessesOf(rule, names.namespace)),
      ];
      asked += wanted.length;
      const missing = await new AccountAccess(kube, names.namespace, account).missing(wanted);
      if (missing.length === 0) continue;
      yield fault(
        `the ServiceAccount ${account} may not ${describeAccess(missing)}`,
        'apply the chart or the manifests again, which restores its roles and bindings',
      );
    }
    return `${asked} permissions asked about`;
  },
};
