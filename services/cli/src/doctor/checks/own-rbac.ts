import { permissionsOf, type Controller, type PolicyRule } from '@reeve/install';
import { AccountAccess, describeAccess, type Access } from '../account-access.ts';
import { fault, type Check } from '../check.ts';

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
  async *run({ kube, names }) {
    const permissions = permissionsOf(names);
    let asked = 0;
    for (const controller of Object.keys(permissions) as Controller[]) {
      const { cluster, own } = permissions[controller];
      const account = names.serviceAccounts[controller];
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
